"""What the worker does for this app."""

from keepwell.maintenance import compaction, moving, probe, reindex

__all__ = ["compaction", "moving", "probe", "reindex"]
