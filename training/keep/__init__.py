"""The model that marks, in a message, the statements that are worth keeping."""
