"""Tidies each scope after it has changed, draws observations from it, and gives a user's profile."""
