"""The HNSW index that large scopes search with.

It slows every write, so a workspace gets one only when it has a scope that needs it. Until it is built, the same query
scans exactly.
"""

from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from keepwell.core.sql import Sql, sql
from keepwell.store.passages.index import vector_literal
from keepwell.store.passages.models import Space
from keepwell.store.passages.reembed import latest_id
from keepwell.store.passages.space import ActiveSpace
from keepwell.workspaces.tenants.context import current_schema
from keepwell.workspaces.tenants.direct import direct_connection, try_lock

LARGE_SCOPE = 10_000
MOST_DIMENSIONS = 4000  # This is pgvector's limit for an index.
# These last until the end of the statement that they are sent with.
SCAN_SETTINGS = Sql(
    "SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = 400; "
    "SET LOCAL hnsw.max_scan_tuples = 100000; SET LOCAL hnsw.scan_mem_multiplier = 8"
)
# PostgreSQL appends these to the names of the indexes that a crash in REINDEX leaves behind.
_LEFTOVERS = ("_ccnew", "_ccold")


def distance(space: ActiveSpace, query: NDArray[np.float32]) -> Sql:
    return sql(f"embedding::halfvec({space.dimensions}) <#> %s::halfvec({space.dimensions})", vector_literal(query))


def request_index(space: ActiveSpace) -> None:
    Space.objects.filter(id=space.id, wants_index=False).update(wants_index=True)


def ensure_index(workspace_id: UUID) -> None:
    space = Space.objects.filter(active=True).first()
    if space and not is_indexed(space) and (space.wants_index or _has_large_scope(space)):
        build_index(space)


def is_indexed(space: Space) -> bool:
    return bool(sql("SELECT FROM pg_index WHERE indexrelid = to_regclass(%s) AND indisvalid", _name(space)).fetch())


def build_index(space: Space) -> bool:
    """Builds or rebuilds the index, while searches go on using any old one.

    Returns False if another process is altering the workspace's indexes.
    """
    if space.dimensions > MOST_DIMENSIONS:
        return True
    if is_indexed(space):
        return _alter(_drop_statements(space, *_LEFTOVERS), f"REINDEX INDEX CONCURRENTLY {_name(space)}")
    return _alter(
        _drop_statements(space, "", *_LEFTOVERS),
        f"""CREATE INDEX CONCURRENTLY {_name(space)} ON passages_passage
            USING hnsw ((embedding::halfvec({space.dimensions})) halfvec_ip_ops) WHERE space_id = {space.id}""",
    )


def drop_index(space: Space) -> bool:
    """Returns False if another process is altering the workspace's indexes."""
    return _alter(_drop_statements(space, "", *_LEFTOVERS))


def _name(space: Space) -> str:
    return f"passage_vectors_{space.id}"


def _drop_statements(space: Space, *suffixes: str) -> list[str]:
    return [f"DROP INDEX CONCURRENTLY IF EXISTS {_name(space)}{suffix}" for suffix in suffixes]


def _alter(drops: list[str], *builds: str) -> bool:
    with direct_connection() as direct:
        if not try_lock(direct, f"index {current_schema()}"):
            return False
        for statement in ("SET maintenance_work_mem = '256MB'", *drops, *builds):
            direct.execute(statement)
    return True


def _has_large_scope(space: Space) -> bool:
    """Tells whether a scope needs the index. It counts again only after enough passages have been added."""
    latest = latest_id()
    if latest - space.surveyed_to < max(LARGE_SCOPE // 5, space.surveyed_to // 20):
        return False
    large = sql(
        "SELECT FROM passages_passage WHERE space_id = %s GROUP BY scope_digest HAVING count(*) > %s LIMIT 1",
        space.id,
        LARGE_SCOPE,
    ).fetch()
    Space.objects.filter(id=space.id).update(surveyed_to=latest)
    if large:
        Space.objects.filter(id=space.id).update(wants_index=True)
    return bool(large)
