"""Scripts that put a real installation under faults, load and bad input. Each stops by itself and stays on loopback."""
