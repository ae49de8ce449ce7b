"""The one process that changes the state of processes and actions: its tick, and the loop around it."""
