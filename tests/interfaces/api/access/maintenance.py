"""Changing the embedder, reindexing and compacting."""

from keepwell.language.inference.endpoint import configured_source
from keepwell.lifecycle.maintenance import embedder_move
from keepwell.lifecycle.maintenance.starting import under_way
from keepwell.store.passages.space import current_space
from keepwell.workspaces.projects.lookup import operator_of
from tests.interfaces.api.access import Furnished

ROWS = [
    ("GET /embedder", {}, None, "owner", 200, (403, 403)),
    ("POST /embedder/move", {}, {}, "owner", 202, (403, 403)),
    ("POST /embedder/rollback", {}, None, "owner", 202, (403, 403)),
    ("POST /reindex", {}, None, "admin", 202, 403),
    ("POST /compact", {}, {}, "owner", 202, (403, 403)),
]


def furnish(team):
    """A workspace has one move at a time, so this project's takes the place of the last test's."""
    with team.inside():
        current_space()
        under_way(embedder_move.KIND).delete()
        embedder_move.start(operator_of(team.project), configured_source())
    return Furnished({}, [])
