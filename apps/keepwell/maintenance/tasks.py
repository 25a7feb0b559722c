"""What the worker does for this app. Importing these registers their handlers and schedules."""

from keepwell.maintenance import compaction, moving, probe, reindex  # noqa: F401
