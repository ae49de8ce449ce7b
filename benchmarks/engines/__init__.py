"""Each engine under comparison, set up to run the same five workloads."""
