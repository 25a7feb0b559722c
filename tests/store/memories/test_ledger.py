"""The ledger cannot be altered, and shows it if it was."""

import pytest
from django.db import IntegrityError, connection, transaction

from keepwell.store.memories.models import Entry
from tests.callers import in_parallel, texts
from tests.commands import keepwell


@pytest.fixture
def written(own_workspace):
    admin = own_workspace.key("admin")
    for n in range(3):
        admin.store(f"Note {n}.", user_id="marked-user", key=f"marked-key-{n}", reason="marked reason")
    with own_workspace.inside():
        yield admin


def run(*statements):
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE memories_entry SET payload = '{}'",
        "UPDATE memories_entry SET action = 'x', payload = NULL, salt = NULL",
        "UPDATE memories_entry SET payload = NULL",
        "DELETE FROM memories_entry",
        "TRUNCATE memories_entry",
    ],
)
def test_postgresql_refuses_to_alter_an_entry(written, statement):
    with pytest.raises(IntegrityError, match="append-only"):
        run(statement)


def test_without_its_payloads_the_ledger_holds_nothing_of_the_callers_and_shows_that_it_was_emptied_by_hand(written):
    run("UPDATE memories_entry SET payload = NULL, salt = NULL")

    assert not any(word in str(list(Entry.objects.values())) for word in ("marked", "Note"))
    assert "no erasure or purge is on record" in written.get("/ledger/verify")["project"]["broken"]["problem"]


@pytest.mark.parametrize(
    ("statement", "number"),
    [
        ("UPDATE memories_entry SET payload = replace(payload, 'Note', 'Lie') WHERE number >= 2", 2),
        ("UPDATE memories_entry SET role = 'owner' WHERE number = 1", 1),
        ("UPDATE memories_entry SET recorded_at = now() WHERE number = 2", 2),
        ("DELETE FROM memories_entry WHERE number = 2", 2),
        ("DELETE FROM memories_entry WHERE number = 3", 3),
    ],
)
def test_the_first_broken_entry_is_named(own_workspace, written, statement, number):
    assert "intact, 3 entries" in keepwell("verify", "--workspace", own_workspace.workspace)

    run("ALTER TABLE memories_entry DISABLE TRIGGER append_only", statement)

    report = written.get("/ledger/verify")
    assert (report["intact"], report["project"]["broken"]["number"]) == (False, number)
    assert f"BROKEN: entry {number} " in keepwell("verify", "--workspace", own_workspace.workspace, expect=1)
    assert "Nothing was rebuilt" in keepwell("reindex", "--workspace", own_workspace.workspace, expect=1)


def test_lost_rows_and_vectors_are_rebuilt(own_workspace, written):
    before = written.memories()
    run("DELETE FROM memories_memory", "DELETE FROM passages_passage")

    keepwell("reindex", "--workspace", own_workspace.workspace)

    assert written.memories() == before
    assert texts(written.search("note", user_id="marked-user")) == texts(before)


def test_parallel_changes_to_one_key_leave_one_chain_and_one_holder(admin):
    in_parallel(lambda n: admin.store(f"Seat {n}.", key="seat"), range(8))

    assert len(admin.memories()) == 1
    assert admin.get("/ledger/verify")["project"].items() >= {"entries": 15, "broken": None}.items()
