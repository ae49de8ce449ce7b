"""The chaos run behind `scripts/chaos`, and the tests that cut hosts off from the network."""
