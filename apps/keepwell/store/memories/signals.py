"""What the apps that keep a memory's sources need to hear of."""

from django.dispatch import Signal

deletions_changed = Signal()
"""Sent with `realm_id` and `memory_ids`, in the transaction that deletes these memories or brings them back."""
