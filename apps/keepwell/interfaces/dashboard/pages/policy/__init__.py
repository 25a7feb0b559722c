"""Policy's rules and decisions."""
