"""All that touches Redis and RQ. Nothing kept there is needed to rebuild the state of a process."""
