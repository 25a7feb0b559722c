"""A whole installation in one file: every table, the stored files and the secret key."""
