"""Keeps projections in shape: reindexing, compaction and changing the embedder."""
