"""The worker runs maintenance operations, and starts a compaction when one is due."""

from celery import shared_task

from keepwell.lifecycle.maintenance import compaction, embedder_move, probe, reindex
from keepwell.workspaces.tenants.context import in_every_workspace

OPERATIONS = {
    compaction.KIND: compaction.process,
    embedder_move.KIND: embedder_move.process,
    probe.KIND: probe.process,
    reindex.KIND: reindex.process,
}


@shared_task(name="keepwell.compact")
def compact_all() -> None:
    in_every_workspace(compaction.compact_if_due)
