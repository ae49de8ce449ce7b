"""Measurements of speed and cost. docs/performance.md gives their method and the current figures."""
