"""Maintains the search index and other derived rows: reindexing, compaction and changing the embedder."""
