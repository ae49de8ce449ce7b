"""A durable workflow engine that operators run from the Django admin."""
