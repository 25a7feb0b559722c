"""Usage, plans and limits."""
