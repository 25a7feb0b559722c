"""Reindexing repairs each projection, and compaction drops only what is dead."""

from uuid import UUID, uuid4

import pytest
from django.utils import timezone

from keepwell.core.rows import scope_columns
from keepwell.core.scope import Scope
from keepwell.lifecycle.maintenance import compaction, time_slices
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.store.memories import chain
from keepwell.store.memories.models import Naming
from keepwell.store.passages import approximate, index
from keepwell.store.passages.index import Searchable
from keepwell.store.passages.models import Space
from keepwell.writing.consolidation.models import Clue, Theme, Watched
from tests.commands import keepwell
from tests.lifecycle.maintenance.conftest import done, meaning, run, stored_texts, vector_indexes
from tests.lifecycle.maintenance.test_moving import after_each, after_first

U1 = {"user_id": "u1"}
DAMAGE = [
    "UPDATE memories_memory SET text = 'wrong', confidence = 0.1",
    "DELETE FROM memories_memory",
    "DELETE FROM memories_naming",
    "DELETE FROM passages_passage",
    "UPDATE passages_passage SET lexemes = '', length = 99",
    "UPDATE passages_passage SET embedding = (SELECT embedding FROM passages_passage LIMIT 1)",
    "UPDATE passages_passage SET text = 'wrong'",
    "UPDATE passages_passage SET position = 7, text = 'surplus'",
    "UPDATE conversations_message SET passage_key = gen_random_uuid()",
    "UPDATE conversations_message SET indexed = FALSE",
    "DELETE FROM documents_chunk",
    "UPDATE documents_chunk SET text = 'wrong'",
]


@pytest.fixture
def answers(agent):
    """Reads that between them use every projection, and the past."""
    agent.store("Lives in Tartu.", key="home", timestamp="2024-01-01")
    corrected = agent.store("Ana sails a dinghy.")
    then = timezone.now().isoformat()
    agent.store("Lives in Oslo.", key="home", timestamp="2025-01-01")
    agent.patch(f"/memories/{corrected['id']}", {"text": "Ana sails a ketch."})
    agent.store("Ana owns Gull.", relations=[{"subject": "Ana", "predicate": "owns", "object": "Gull"}])
    agent.say("The harbour froze in March.", infer=False)
    agent.put("/documents/hours", {"text": "The boatyard closes at five.", **U1}, wait=30)
    everything = {"include": ["memories", "messages", "documents"]}

    def read():
        found = [
            agent.search("When does the harbour boatyard close, Ana?", **options)
            for options in (everything, {"known_at": then}, {"as_of": "2024-06-01"})
        ]
        ranked = [[(one["id"], one["text"], round(one["score"], 3)) for one in results] for results in found]
        return ranked, agent.memories(), agent.all("/entities")

    return read


def test_each_damaged_projection_is_rebuilt(admin, answers):
    before = answers()
    assert [len(results) for results in before[0]] == [5, 2, 1]

    for statement in DAMAGE:
        run(statement)
        Space.objects.update(revision=uuid4().int % 2**30)  # as if the process had just started
        assert answers() != before, statement
        done(admin, "/reindex")
        assert answers() == before, statement

    assert done(admin, "/reindex")["passages_repaired"] == 0


def test_a_reindex_in_short_slices_restores_the_bookkeeping_and_the_index(team, owner, answers, paused, monkeypatch):
    def consolidate():
        runner.attempt(UUID(owner.post("/consolidations", U1)["id"]))
        own = Clue.objects.filter(scope_digest=Scope("u1").digest(team.project.id))
        return set(own.values_list("key", "memory_id")), Watched.objects.filter(realm_id=team.project.id).count()

    before = consolidate()
    run("TRUNCATE consolidation_clue, consolidation_watched")
    Space.objects.update(wants_index=True)
    monkeypatch.setattr(time_slices, "SLICE_SECONDS", 0)

    operation = Operation.objects.filter(id=owner.post("/reindex")["id"])
    assert owner.post("/reindex")["id"] == str(operation.get().id)
    while not operation.get().ended:
        runner.attempt(operation.get().id)

    assert operation.get().result.items() >= {"messages": 1, "document_versions": 1, "vector_indexes": 1}.items()
    assert consolidate() == before
    assert before[0]
    assert approximate.build_index(Space.objects.get())
    assert len(vector_indexes()) == 1
    assert approximate.drop_index(Space.objects.get())


def test_a_reindex_brings_back_nothing_that_went_while_it_was_embedding(admin, agent, monkeypatch):
    agent.put("/documents/d", {"text": "A secret page.", **U1}, wait=30)
    agent.say("A secret remark.", infer=False, conversation_id="c")
    agent.store("A secret fact.")
    removals = [
        lambda: done(admin, "/erasures", U1),
        lambda: agent.delete("/conversations/c", **U1),
        lambda: agent.delete("/documents/d", **U1),
    ]
    seen = []
    after_each(monkeypatch, index, "embed", lambda: removals and removals.pop()())
    after_each(monkeypatch, index, "repair", lambda: seen.append(stored_texts()))

    done(admin, "/reindex")

    assert (removals, seen, stored_texts()) == ([], [["A secret fact."], []], [])


def test_compaction_drops_the_dead_and_changes_no_answer(team, agent, owner, answers):
    deleted = agent.store("Once kept bees.")
    agent.delete(f"/memories/{deleted['id']}")
    done(owner, "/consolidations", U1)
    done(owner, "/compact")
    before = answers()
    ledger = chain.verify(team.project.id)
    kept = stored_texts()
    columns = scope_columns(team.project.id, Scope("u1"))
    now = timezone.now()
    index.store(index.embed([Searchable(uuid4(), "memory", "Nobody's.")]))
    Naming.objects.create(**Naming.objects.values().first() | {"id": None, "memory_row": -1})
    Clue.objects.create(scope_digest=uuid4(), key=1, memory_id=uuid4(), said_at=now)
    Watched.objects.create(**columns, memory_id=uuid4(), entry=1, changed_at=now)
    for member in (uuid4(), deleted["id"]):
        Theme.objects.create(**columns, key=1, members=[member], occasions=1, fingerprint=1)

    report = keepwell("compact", "--workspace", team.workspace)

    assert "backlog: 1, clues: 1, namings: 1, old spaces: 0, old vectors: 0, passages: 1, themes: 1" in report
    assert (answers(), chain.verify(team.project.id), stored_texts()) == (before, ledger, kept)
    assert "Once kept bees." in kept


def test_a_writer_who_counted_on_a_passage_that_compaction_took_stores_it_again(team, agent, owner, monkeypatch):
    index.store(index.embed([Searchable(Scope("u1").digest(team.project.id), "memory", "Keeps bees.")]))
    dropped = []
    after_first(monkeypatch, index, "embed", lambda: dropped.append(done(owner, "/compact")["dropped"]["passages"]))

    agent.store("Keeps bees.")

    assert (dropped, meaning(agent, "honey")) == ([1], "Keeps bees.")


def test_the_schedule_compacts_once_a_week(team, agent):
    index.store(index.embed([Searchable(uuid4(), "memory", "Nobody's.")]))

    for _ in range(2):
        compaction.compact_if_due(team.project.workspace_id)

    assert (stored_texts(), Operation.objects.count()) == ([], 1)
