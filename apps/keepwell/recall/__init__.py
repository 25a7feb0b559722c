"""Reading memory: search, context for a prompt, profiles and counts."""
