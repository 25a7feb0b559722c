"""What callers say of the memories that they were given."""
