"""One workspace for all these tests, since making one is slow. Each test begins with no vectors in it."""

from uuid import uuid4

import pytest

from keepwell.core.sql import sql
from keepwell.store.passages.models import Passage
from tests.callers import Team
from tests.language.inference.scripted import ScriptedServer

WORKSPACE = uuid4().hex


@pytest.fixture
def team(database):
    team = Team(WORKSPACE)
    with team.inside():
        run("TRUNCATE passages_passage, passages_space, operations_operation CASCADE")
        yield team


@pytest.fixture
def owner(team):
    return team.key("owner")


@pytest.fixture
def endpoint(settings):
    """Offered to owners as `counter`. It has 4 dimensions."""
    server = ScriptedServer()
    settings.EMBEDDING_CHOICES = [f"counter={server.url}"]
    yield server
    server.stop()


def run(statement, *values):
    sql(f"{statement}; SELECT", *values).fetch()


def done(caller, path, body=None):
    operation = caller.post(path, body, wait=30, expect=202)
    assert operation["status"] == "succeeded", operation
    return operation["result"]


def meaning(caller, query):
    """What the vectors alone put first."""
    reply = caller.post("/search", {"query": query, "user_id": "u1", "strategies": ["semantic"], "rerank": False})
    assert "skipped" not in reply
    return reply["results"][0]["text"]


def stored_texts():
    return sorted(Passage.objects.values_list("text", flat=True))


def vector_indexes():
    found = sql("SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema() AND indexdef LIKE %s", "%hnsw%")
    return [definition for (definition,) in found.fetch()]
