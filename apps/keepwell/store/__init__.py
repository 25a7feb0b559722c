"""Memories and their ledger, the actions that change them, and the policy that those obey."""
