"""The playground, and the log of recalls."""
