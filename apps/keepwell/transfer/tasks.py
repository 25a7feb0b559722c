"""What the worker does for this app. Importing these registers their handlers and schedules."""

from keepwell.transfer import branches, exports, files, imports, restoring, snapshots  # noqa: F401
