"""An upload's job: its order among others, its steps and its limits."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest

from keepwell.core.errors import Unavailable
from keepwell.operations import long_job_lock, runner
from keepwell.writing.documents import lifecycle, originals, projection
from keepwell.writing.ingestion import documents
from tests.callers import in_parallel, texts
from tests.writing.documents.files import find, put, stored_files, upload

U1 = {"user_id": "u1"}
BERTHS = "\n\n".join(f"# Berth {number}\n\nIt takes boats of {number} feet." for number in range(5))


def run(team, caller, operation):
    with team.inside():
        runner.attempt(UUID(operation["id"]))
    return caller.get(f"/operations/{operation['id']}")


@pytest.fixture
def between_batches(monkeypatch):
    """Calls a function once two chunks of BERTHS are stored."""

    def arrange(act):
        batches = projection.batches

        def interrupted(*arguments, **options):
            monkeypatch.setattr(projection, "batches", batches)
            for number, batch in enumerate(batches(*arguments, **options)):
                if number == 1:
                    act()
                yield batch

        monkeypatch.setattr(projection, "BATCH", 2)
        monkeypatch.setattr(projection, "batches", interrupted)

    return arrange


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_later_request_wins_whichever_job_ends_first(team, agent, paused, order):
    operations = [put(agent, "hours", text, wait=0) for text in ("Open at six.", "Open at ten.")]
    assert agent.get("/documents/hours", **U1)["status"] == "pending"

    assert [run(team, agent, operations[at])["status"] for at in order] == ["succeeded"] * 2
    assert texts(find(agent, "open")) == ["Open at ten."]


def test_parallel_puts_leave_one_active_version(agent):
    in_parallel(lambda number: put(agent, "hours", f"Open at {number}.", wait=0), range(3))

    [hit] = find(agent, "open")
    assert hit["sources"][0]["version"] == 3


def test_a_delete_during_a_put_wins(team, agent, paused, between_batches):
    between_batches(lambda: agent.delete("/documents/berths", **U1))
    operation = put(agent, "berths", BERTHS, wait=0)

    assert run(team, agent, operation)["status"] == "cancelled"
    agent.post(f"/operations/{operation['id']}/retry")
    assert run(team, agent, operation)["error"]["code"] == "document_gone"
    assert find(agent, "berth") == stored_files(team) == agent.all("/documents") == []


def test_a_stopped_job_shows_its_progress_and_no_chunk_and_then_goes_on(
    monkeypatch, team, agent, paused, between_batches
):
    def fail():
        raise Unavailable("The embedder is away.")

    monkeypatch.setattr(runner, "FIRST_BACKOFF", timedelta(0))
    between_batches(fail)
    operation = put(agent, "berths", BERTHS, wait=0)

    assert run(team, agent, operation)["progress"] == {"stage": "embedding", "done": 2, "total": 5}
    assert find(agent, "berth") == []
    assert run(team, agent, operation)["result"]["embedded"] == len(find(agent, "berth")) == 5


def test_a_long_job_waits_for_the_lock_at_no_cost_and_a_short_one_does_not(monkeypatch, team, agent, paused):
    monkeypatch.setattr(documents, "SMALL_BYTES", 50)
    monkeypatch.setattr(documents, "GRACE_SECONDS", 600)
    long = put(agent, "berths", BERTHS, wait=0)
    short = put(agent, "hours", "Open at six.", wait=0)

    with long_job_lock._lock:
        waiting = run(team, agent, long)
        assert (waiting["status"], waiting["attempts"]) == ("pending", 0)
        assert run(team, agent, short)["status"] == "succeeded"
    assert run(team, agent, long)["status"] == "succeeded"


def test_conversion_is_stopped_at_its_limit_on_time(settings, agent):
    settings.CONVERSION_SECONDS = 0.001

    assert put(agent, "hours", "Open at six.")["error"]["code"] == "too_slow"


def test_conversion_is_stopped_at_its_limit_on_memory(settings, agent):
    settings.CONVERSION_BYTES = 100 * 2**20

    assert "100 MiB of memory" in upload(agent, "a.json", b"[" + b"[]," * 2_000_000 + b"0]")["error"]["detail"]


def test_abandoned_uploads_and_stray_files_are_tidied_away(monkeypatch, own_workspace, paused):
    agent = own_workspace.key()
    workspace_id = own_workspace.project.workspace_id
    cancelled = put(agent, "a", "Open at six.", wait=0)
    waiting = put(agent, "b", "Open at ten.", wait=0)
    agent.post(f"/operations/{cancelled['id']}/cancel")
    originals.save(f"{workspace_id}/{own_workspace.project.id}/{uuid4()}", b"left by a crash")

    with own_workspace.inside():
        lifecycle.tidy(workspace_id)
        assert len(stored_files(own_workspace)) == 3
        monkeypatch.setattr(lifecycle, "ABANDONED_AFTER", timedelta(0))
        monkeypatch.setattr(lifecycle, "ORPHANED_AFTER", timedelta(0))
        lifecycle.tidy(workspace_id)

    assert len(stored_files(own_workspace)) == 1
    assert run(own_workspace, agent, waiting)["status"] == "succeeded"
