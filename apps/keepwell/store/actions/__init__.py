"""Every change to a memory: creating, correcting, deleting, restoring and the rest. Each asks policy first."""
