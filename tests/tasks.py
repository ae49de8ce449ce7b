"""Tasks for the tests' workflows. Every worker and every test process imports this module."""
