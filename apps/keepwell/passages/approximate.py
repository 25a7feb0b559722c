"""The HNSW index that large scopes search with.

It slows every write, so a workspace gets one only when it has a scope that needs it. Until it is built, the same query
scans exactly.
"""

import logging
from uuid import UUID

import numpy as np
from django.db import connection
from numpy.typing import NDArray

from keepwell.core.sql import Sql, sql
from keepwell.passages.index import vector_literal
from keepwell.passages.models import Space
from keepwell.passages.space import ActiveSpace
from keepwell.tenants.tasks import in_every_workspace, scheduled

logger = logging.getLogger(__name__)

LARGE_SCOPE = 10_000
MOST_DIMENSIONS = 4000  # pgvector's limit for an index
# These last until the end of the statement that they are sent with.
SCAN_SETTINGS = Sql(
    "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 400; "
    "SET LOCAL hnsw.max_scan_tuples = 100000; SET LOCAL hnsw.scan_mem_multiplier = 8"
)


def distance(space: ActiveSpace, query: NDArray[np.float32]) -> Sql:
    return sql(f"embedding::halfvec({space.dimensions}) <#> %s::halfvec({space.dimensions})", vector_literal(query))


def request_index(space: ActiveSpace) -> None:
    Space.objects.filter(id=space.id, wants_index=False).update(wants_index=True)


@scheduled("keepwell.index_vectors", every=10)
def index_vectors() -> None:
    in_every_workspace(ensure_index)


def ensure_index(workspace_id: UUID) -> None:
    space = Space.objects.filter(active=True, dimensions__lte=MOST_DIMENSIONS).first()
    if space is None:
        return
    name, lock = f"passage_vectors_{space.id}", f"index {workspace_id}"
    if sql("SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid", name).fetch():
        return
    if (space.wants_index or _has_large_scope(space)) and sql(
        "SELECT pg_try_advisory_lock(hashtext(%s))", lock
    ).fetch()[0][0]:
        with connection.cursor() as cursor:
            try:
                cursor.execute("SET maintenance_work_mem = '256MB'")
                cursor.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {name}")  # left unfinished by a crash
                cursor.execute(
                    f"""CREATE INDEX CONCURRENTLY {name} ON passages_passage
                        USING hnsw ((embedding::halfvec({space.dimensions})) halfvec_ip_ops)
                        WHERE space_id = {space.id}"""
                )
            finally:
                cursor.execute("RESET maintenance_work_mem")
                cursor.execute("SELECT pg_advisory_unlock(hashtext(%s))", [lock])


def _has_large_scope(space: Space) -> bool:
    """Looks again only once enough passages have been added to make one."""
    [(latest,)] = sql("SELECT coalesce(max(id), 0) FROM passages_passage").fetch()
    if latest - space.surveyed_to < max(LARGE_SCOPE // 5, space.surveyed_to // 20):
        return False
    large = sql("SELECT FROM passages_passage GROUP BY scope_digest HAVING count(*) > %s LIMIT 1", LARGE_SCOPE).fetch()
    Space.objects.filter(id=space.id).update(surveyed_to=latest)
    if large:
        Space.objects.filter(id=space.id).update(wants_index=True)
    return bool(large)
