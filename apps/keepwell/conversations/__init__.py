"""Messages, kept as evidence."""
