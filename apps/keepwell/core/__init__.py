"""The words that every app shares: actor, scope, time, limits and errors."""
