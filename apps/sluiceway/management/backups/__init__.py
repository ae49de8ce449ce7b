"""A backup is a private folder with a copy of the database and, if the site generated it, the secret key."""
