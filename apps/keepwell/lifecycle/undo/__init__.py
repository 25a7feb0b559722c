"""Takes back what one source wrote."""
