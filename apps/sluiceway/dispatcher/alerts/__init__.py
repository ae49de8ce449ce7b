"""Alerts: noticing incidents, telling each once, and delivering the messages."""
