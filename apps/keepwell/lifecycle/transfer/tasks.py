"""What the worker does for this app. Importing these registers their handlers and schedules."""

from keepwell.lifecycle.transfer import (
    branches,  # noqa: F401
    exports,  # noqa: F401
    files,  # noqa: F401
    imports,  # noqa: F401
    restoring,  # noqa: F401
    snapshots,  # noqa: F401
)
