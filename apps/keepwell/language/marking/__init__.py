"""Marks the statements of a message that are worth keeping, with a tuned model. `training/` makes its weights."""
