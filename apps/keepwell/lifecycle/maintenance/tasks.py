"""What the worker does for this app. Importing these registers their handlers and schedules."""

from keepwell.lifecycle.maintenance import (
    compaction,  # noqa: F401
    moving,  # noqa: F401
    probe,  # noqa: F401
    reindex,  # noqa: F401
)
