"""Hears what a message says is over. `extraction.endings` then finds the memories that this ends."""
