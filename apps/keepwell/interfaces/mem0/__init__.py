"""Mem0's platform protocol, for its own clients."""
