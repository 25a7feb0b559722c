"""Examples of how a later statement bears on an earlier memory."""
