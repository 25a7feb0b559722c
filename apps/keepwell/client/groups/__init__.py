"""The client's methods, in groups. Each returns a plan, which either client carries out."""
