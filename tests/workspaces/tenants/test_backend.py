"""A connection keeps nothing of a workspace between transactions, so a pooler may hand it to anyone."""

import pytest
from django.db import ProgrammingError, connection, transaction

from keepwell.core.sql import sql
from keepwell.store.memories.models import Memory
from keepwell.workspaces.tenants.context import current_schema
from keepwell.workspaces.tenants.direct import direct_connection, try_lock
from tests.callers import Team


def left_on_the_session():
    asked = "SELECT current_schema(), (SELECT count(*) FROM pg_cursors)"
    return connection.connection.execute(asked).fetchone()


def test_neither_a_statement_nor_a_transaction_nor_an_iterator_leaves_anything_behind(team, agent):
    agent.store("Takes tea.")
    agent.store("Rows.")
    mine = Memory.objects.filter(realm_id=team.project.id).order_by("text").values_list("text", flat=True)

    with team.inside():
        rows = mine.iterator(chunk_size=1)
        assert next(rows) == "Rows."
        assert left_on_the_session() == ("public", 0)
        with transaction.atomic():
            rows = mine.iterator(chunk_size=1)
            assert next(rows) == "Rows."
            assert left_on_the_session() == (current_schema(), 1)
            assert list(rows) == ["Takes tea."]
        assert left_on_the_session() == ("public", 0)


def test_a_transaction_follows_each_change_of_workspace_also_after_a_failed_savepoint(team):
    other = Team("pages")

    with transaction.atomic(), team.inside():
        with pytest.raises(ProgrammingError), transaction.atomic(), other.inside():
            sql("SELECT nothing").fetch()
        for one in (team, other, team):
            with one.inside():
                assert sql("SELECT current_schema()").fetch() == [(f"ws_{one.project.workspace_id.hex}",)]


def test_a_direct_connection_is_in_the_workspace_and_its_lock_ends_with_its_block(team):
    with team.inside(), direct_connection() as waiting:
        with direct_connection() as holding:
            assert holding.execute("SELECT current_schema()").fetchone() == (current_schema(),)
            assert try_lock(holding, "turn")
            assert not try_lock(waiting, "turn")
        assert try_lock(waiting, "turn")
