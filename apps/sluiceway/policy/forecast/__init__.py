"""Plays a backlog forward in time, with every decision made by the rest of the policy."""
