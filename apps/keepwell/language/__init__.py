"""Models and dates: what reads text without knowing whose it is."""
