"""The one gate through which memory changes."""
