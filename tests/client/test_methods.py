"""Each group of methods, as its users would call it."""

import io
import os
from datetime import UTC, date, datetime

import pytest
from openai.types.chat import ChatCompletionMessage

from keepwell.client import Conflict, InvalidRequest, NotFound
from tests.client.wires import in_process


def texts(records):
    return sorted(record.text for record in records)


def test_a_memory_is_stored_found_corrected_and_deleted(keepwell):
    said = datetime(2025, 6, 10, tzinfo=UTC)
    memory = keepwell.memories.add("Moved to Lisbon yesterday.", user_id="u1", key="home", timestamp=said)
    assert (memory.valid_from, memory.occurred_start, memory.created_by.role) == (said, date(2025, 6, 9), "admin")
    found = keepwell.search("Where is home?", user_id="u1", limit=None)
    assert found.results[0].memory.key == "home"
    assert keepwell.feedback.give("helpful", recall_id=found.recall_id).memory_ids == [memory.id]
    assert keepwell.feedback.reset(user_id="u1").deleted == 1
    assert keepwell.procedures("A parcel is lost.", user_id="u1").procedures == []
    assert "Lisbon" in keepwell.context("Where is home?", user_id="u1").text
    assert texts(keepwell.memories.list(as_of=said, filters={"key": {"in": ("home",)}})) == [memory.text]

    assert keepwell.memories.update(memory.id, key=None).key is None
    with pytest.raises(Conflict):
        keepwell.memories.delete(memory.id, version=1)
    keepwell.memories.delete(memory.id, reason="Asked to.")
    with pytest.raises(NotFound):
        keepwell.memories.get(memory.id)
    assert [entry.action for entry in keepwell.memories.history(memory.id)] == ["created", "corrected", "deleted"]


@pytest.mark.parametrize(("fields", "named"), [({"text": "x", "usr_id": "u1"}, "usr_id"), ({"text": "\ud800"}, "text")])
def test_the_server_names_a_bad_field(keepwell, fields, named):
    with pytest.raises(InvalidRequest) as raised:
        keepwell.memories.add(user_id="u1", **fields)
    assert named in raised.value.errors
    assert raised.value.request_id


def test_a_conversation_takes_an_sdks_messages_and_can_be_undone(keepwell):
    turn = [{"role": "user", "content": "I live in Lisbon."}, ChatCompletionMessage(role="assistant", content="Noted.")]
    saved = keepwell.messages.add(turn, user_id="u1", conversation_id="c1", wait=True)
    keepwell.conversations.compact("c1", user_id="u1", keep_messages=1, wait=True)
    assert keepwell.conversations.get("c1", user_id="u1").messages == 2
    assert keepwell.conversations.window("c1", user_id="u1", max_tokens=500).messages[-1]["content"] == "Noted."
    assert "Lisbon" in keepwell.profile(user_id="u1").identity[0].text
    preview = keepwell.undos.preview(operation_id=saved.id)
    keepwell.undos.start(operation_id=saved.id, fingerprint=preview.fingerprint, wait=True)
    assert not list(keepwell.memories.list())


def test_a_pipe_is_uploaded_and_a_text_file_is_refused(keepwell):
    reader, writer = os.pipe()
    os.write(writer, b"# Ferries\n\nAt six.")
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        keepwell.documents.upload("d", pipe, filename="ferries.md", user_id="u1", wait=True)
    keepwell.documents.download("d", copy := io.BytesIO(), user_id="u1")
    assert copy.getvalue() == b"# Ferries\n\nAt six."
    assert keepwell.documents.get("d", user_id="u1").format == "markdown"
    with pytest.raises(TypeError, match="binary"):
        keepwell.documents.upload("d", io.StringIO("x"), user_id="u1")


def test_the_graph_is_walked(keepwell):
    keepwell.graph.relate("Ada", "works_at", {"name": "Acme", "type": "organisation"}, user_id="u1")
    [edge] = keepwell.graph.relations(user_id="u1")
    found = keepwell.graph.paths(edge.subject.id, edge.object.id, predicates=["works_at", "knows"], directed=True)
    assert found.paths == [[edge]]


def test_an_agent_works_and_an_admin_signs_off(keepwell, agent):
    worker = in_process(agent)
    worker.tasks.add("Ship the export.", id="v1.export")
    worker.runs.start("Build it.", run_id="r/1", task_ids=["v1.export"])
    worker.runs.update(run_id="r/1", add_completed=["Wrote it."])
    assert worker.runs.finish(run_id="r/1").completed == ["Wrote it."]
    assert worker.tasks.update("v1.export", percent=60).percent == 60
    keepwell.reviews.approve(worker.record.propose_rule("Never export drafts.").review_id)
    worker.record.hand_off("It works.")
    brief = worker.record.brief()
    assert (texts(brief.rules), brief.handoff.summary) == (["Never export drafts."], "It works.")


def test_a_held_write_says_so(keepwell, agent):
    keepwell.policy.put([{"name": "careful", "match": {"role": "agent"}, "effect": "hold"}])
    held = in_process(agent).memories.add("Has asthma.", user_id="u1")
    assert (held.outcome, [review.id for review in keepwell.reviews.list()]) == ("held", [held.review_id])


def test_memories_are_imported_snapshotted_exported_and_erased(keepwell, outsider, tmp_path):
    keepwell.imports.start(b"note\nLikes tea.\n", format="csv", columns={"note": "text"}, user_id="u1", wait=True)
    keepwell.snapshots.take("v1.0", wait=True)
    keepwell.memories.add("Has a cat.", user_id="u1")
    assert [(one.change, one.after.text) for one in keepwell.snapshots.changes("v1.0")] == [("added", "Has a cat.")]
    keepwell.exports.download(keepwell.exports.start(wait=True).id, tmp_path / "all.zip")
    other = in_process(outsider)
    other.imports.archive(tmp_path / "all.zip", wait=True)
    assert texts(other.memories.list(user_id="u1")) == ["Has a cat.", "Likes tea."]
    keepwell.erasures.start(user_id="u1", wait=True)
    assert not list(keepwell.memories.list(user_id="u1"))
