"""The worker builds a vector index for each workspace that has come to need one."""

from celery import shared_task

from keepwell.core.sql import sql
from keepwell.operations import bulk_threads
from keepwell.store.passages import approximate
from keepwell.workspaces.tenants.context import in_workspaces
from keepwell.workspaces.tenants.cross_queries import workspaces_with


@shared_task(name="keepwell.index_vectors")
@bulk_threads.limited
def index_vectors() -> None:
    asked = sql(
        """SELECT FROM {schema}.passages_space
           WHERE active AND (wants_index OR (SELECT max(id) FROM {schema}.passages_passage) - surveyed_to >= %s)""",
        approximate.LARGE_SCOPE // 5,
    )
    in_workspaces(workspaces_with(asked), approximate.ensure_index)
