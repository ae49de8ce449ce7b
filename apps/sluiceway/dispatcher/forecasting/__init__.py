"""Reads the live work, as the dispatcher knows it, into a backlog that can be simulated.

Nothing here runs in a tick. It runs in the process of whoever asks, so every read is bounded.
"""
