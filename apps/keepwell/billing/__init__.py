"""What a workspace uses, and what it pays."""
