"""Signals for the apps that keep a memory's sources."""

from django.dispatch import Signal

deletions_changed = Signal()
"""Sent with `realm_id` and `memory_ids`, in the transaction that deletes these memories or brings them back."""
