"""Stores conversations and their messages, which memories cite as evidence."""
