"""Source documents: their versions, original files and chunks."""
