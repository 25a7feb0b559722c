"""Memories, their ledger, and who may see them."""
