"""Scheduled work that every workspace needs."""

import logging
from collections.abc import Callable
from uuid import UUID

from keepwell.tenants.context import in_workspace, workspace_ids

logger = logging.getLogger(__name__)


def in_every_workspace(work: Callable[[UUID], None]) -> None:
    for workspace_id in workspace_ids():
        try:
            with in_workspace(workspace_id):
                work(workspace_id)
        except Exception:
            # One broken workspace must not stop the others' upkeep.
            logger.exception("%s failed in workspace %s", work.__name__, workspace_id)
