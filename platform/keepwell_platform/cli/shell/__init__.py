"""The commands that are clients of a running server. None of them loads Django or a model."""
