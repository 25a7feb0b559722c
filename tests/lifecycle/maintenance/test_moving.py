"""Moving a workspace to another embedder, and back."""

import threading
import weakref
from uuid import UUID

import pytest
from django.db import transaction
from django.utils import timezone

from keepwell.core.errors import Unavailable
from keepwell.core.sql import sql
from keepwell.language.inference.model_cache import ModelCache
from keepwell.lifecycle.maintenance import time_slices
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.store.passages import approximate, index, reembed, space
from keepwell.store.passages.models import Passage, Space
from keepwell.store.passages.reembed import Move
from keepwell.workspaces.tenants.models import Workspace
from tests.callers import in_parallel
from tests.commands import keepwell
from tests.language.inference.scripted import refusal
from tests.lifecycle.maintenance.conftest import done, meaning, stored_texts, vector_indexes
from tests.live import eventually

APPLE = "Bakes apple pies."
BOAT = "Sails a boat."
CLOUD = "Paints every cloud."
COUNTER = {"model": "counter"}


@pytest.fixture
def stocked(agent, endpoint):
    agent.store(APPLE)
    agent.store(BOAT)
    return agent


def after_each(monkeypatch, holder, name, action):
    original = getattr(holder, name)

    def followed(*arguments, **options):
        result = original(*arguments, **options)
        action()
        return result

    monkeypatch.setattr(holder, name, followed)


def after_first(monkeypatch, holder, name, action):
    waiting = [action]
    after_each(monkeypatch, holder, name, lambda: waiting and waiting.pop()())


def test_a_workspace_moves_to_another_dimension_and_back_with_what_was_written_between(owner, stocked, endpoint):
    before = stocked.search("dessert", rerank=False)

    moved = done(owner, "/embedder/move", COUNTER)
    stocked.store(CLOUD)

    assert moved == {"outcome": "moved", "model": "counter", "dimensions": 4, "embedded": 2}
    assert [meaning(stocked, word) for word in ("apple", "boat", "cloud")] == [APPLE, BOAT, CLOUD]
    assert endpoint.inputs[-1] == "cloud"
    status = owner.get("/embedder")
    assert [(status[one]["dimensions"], status[one]["passages"]) for one in ("active", "previous")] == [
        (4, 3),
        (384, 2),
    ]
    assert endpoint.url not in str(status) + str(list(Operation.objects.values())) + str(list(Space.objects.values()))
    assert done(owner, "/embedder/move", COUNTER)["outcome"] == "unchanged"

    assert done(owner, "/embedder/rollback")["embedded"] == 1

    assert (meaning(stocked, "dessert"), meaning(stocked, "art of the sky")) == (before[0]["text"], CLOUD)
    assert owner.post("/embedder/rollback", expect=409)["code"] == "nothing_to_roll_back"


def test_writes_that_never_pause_are_searchable_during_the_move_and_after(owner, stocked, monkeypatch):
    def write_and_search():
        if Space.objects.get(active=True).dimensions == 384:
            stocked.store(f"Paints cloud number {len(stocked.memories())}.")
            assert meaning(stocked, "dessert") == APPLE

    after_each(monkeypatch, Move, "record_progress", lambda: transaction.on_commit(write_and_search))

    done(owner, "/embedder/move", COUNTER)

    assert owner.get("/embedder")["active"].items() >= {"dimensions": 4, "passages": len(stocked.memories())}.items()
    assert len(stocked.memories()) > 6


def test_a_write_that_was_embedded_before_the_switch_lands_in_the_new_space(owner, stocked, monkeypatch):
    after_first(monkeypatch, index, "embed", lambda: done(owner, "/embedder/move", COUNTER))

    stocked.store(CLOUD)

    assert (owner.get("/embedder")["active"]["model"], meaning(stocked, "cloud")) == ("counter", CLOUD)


def test_the_switch_waits_for_a_write_that_is_being_committed(owner, stocked, monkeypatch):
    storing = threading.Event()

    def until_the_move_waits():
        storing.set()
        eventually(sql("SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted").fetch, seconds=20)

    after_first(monkeypatch, index, "store", until_the_move_waits)

    jobs = [lambda: stocked.store(CLOUD), lambda: storing.wait(20) and done(owner, "/embedder/move", COUNTER)]
    in_parallel(lambda job: job(), jobs)

    assert (owner.get("/embedder")["active"]["model"], meaning(stocked, "cloud")) == ("counter", CLOUD)


def test_a_text_deleted_while_its_batch_is_being_embedded_stays_deleted(owner, stocked, monkeypatch):
    after_first(monkeypatch, Move, "embed_next", Passage.objects.filter(text=BOAT).delete)

    done(owner, "/embedder/move", COUNTER)

    assert stored_texts() == [APPLE, APPLE]


def test_a_delete_that_began_before_a_copy_was_committed_takes_the_copy_too(team, owner, stocked, monkeypatch):
    copied = threading.Event()

    def until_the_delete_waits():
        copied.set()
        eventually(sql("SELECT FROM pg_locks WHERE locktype = 'transactionid' AND NOT granted").fetch, seconds=20)

    def delete():
        with team.inside():
            assert copied.wait(20)
            Passage.objects.filter(text=BOAT).delete()

    after_first(monkeypatch, Move, "store", until_the_delete_waits)

    in_parallel(lambda job: job(), [delete, lambda: done(owner, "/embedder/move", COUNTER)])

    assert stored_texts() == [APPLE, APPLE]


def test_a_move_goes_on_where_it_was_after_a_pause_or_a_crash(owner, stocked, endpoint, paused, monkeypatch):
    class Killed(BaseException):
        pass

    def kill():
        raise Killed

    stocked.store(CLOUD)
    monkeypatch.setattr(reembed, "BATCH", 1)
    monkeypatch.setattr(time_slices, "SLICE_SECONDS", 0)
    operation_id = UUID(owner.post("/embedder/move", COUNTER)["id"])
    runner.attempt(operation_id)
    runner.attempt(operation_id)
    assert owner.get("/embedder")["move"]["progress"] == {"stage": "embedding", "done": 1, "total": 3}
    after_first(monkeypatch, Move, "embed_next", kill)
    with pytest.raises(Killed):
        runner.attempt(operation_id)
    assert meaning(stocked, "dessert") == APPLE

    Operation.objects.update(free_at=timezone.now())
    monkeypatch.setattr(time_slices, "SLICE_SECONDS", 30)
    runner.attempt(operation_id)

    assert owner.get("/embedder")["move"]["result"]["embedded"] == 3
    assert [text for text in endpoint.inputs if text != "."] == [APPLE, BOAT, BOAT, CLOUD]


def test_a_rollback_stops_a_move_that_is_under_way(owner, stocked, paused):
    move = owner.post("/embedder/move", COUNTER)
    assert owner.post("/embedder/move", COUNTER)["id"] == move["id"]
    assert owner.post("/embedder/move", {}, expect=409)["code"] == "move_under_way"
    assert owner.post("/compact", {"drop_old_vectors": True}, expect=409)["code"] == "move_under_way"

    owner.post("/embedder/rollback")
    for operation_id in paused:
        runner.attempt(UUID(operation_id))

    assert owner.get(f"/operations/{move['id']}")["status"] == "cancelled"
    assert owner.get("/embedder")["move"]["result"].items() >= {"outcome": "unchanged", "dimensions": 384}.items()


def test_the_new_space_has_its_index_at_the_switch_and_the_old_one_goes_on_request(team, owner, stocked):
    Space.objects.update(wants_index=True)
    approximate.ensure_index(team.project.workspace_id)

    done(owner, "/embedder/move", COUNTER)
    assert done(owner, "/compact")["dropped"]["old_vectors"] == 0
    assert len(vector_indexes()) == 2
    dropped = done(owner, "/compact", {"drop_old_vectors": True})["dropped"]

    assert (dropped["old_spaces"], dropped["old_vectors"], stored_texts()) == (1, 2, [APPLE, BOAT])
    assert ["halfvec(4)" in definition for definition in vector_indexes()] == [True]
    assert owner.post("/embedder/rollback", expect=409)["code"] == "nothing_to_roll_back"
    assert meaning(stocked, "boat") == BOAT
    assert approximate.drop_index(Space.objects.get())


def test_an_owner_picks_only_from_what_the_operator_offers(owner, endpoint):
    assert owner.get("/embedder")["choices"] == ["intfloat/e5-small-v2", "counter"]
    for model in ("sentence-transformers/all-MiniLM-L6-v2", f"other={endpoint.url}", "."):
        assert owner.post("/embedder/move", {"model": model}, expect=403)["code"] == "model_not_offered"
    owner.post("/embedder/move", {**COUNTER, "url": endpoint.url}, expect=400)
    assert not endpoint.requests


def test_a_start_accepts_the_models_that_the_workspace_has_used_and_no_other(
    team, owner, stocked, endpoint, settings, monkeypatch, caplog
):
    monkeypatch.setattr(Workspace, "objects", Workspace.objects.filter(name=team.workspace))
    done(owner, "/embedder/move", COUNTER)
    space.check_all_workspaces()
    assert "set KEEPWELL_EMBEDDING_MODEL=counter and KEEPWELL_EMBEDDING_URL" in caplog.text

    done(owner, "/embedder/rollback")
    settings.EMBEDDING_MODEL = "counter"
    settings.EMBEDDING_URL = endpoint.url
    space.check_all_workspaces()
    assert "set KEEPWELL_EMBEDDING_MODEL=intfloat/e5-small-v2 and no" in caplog.text
    assert meaning(stocked, "dessert") == APPLE

    settings.EMBEDDING_MODEL = "a third"
    with pytest.raises(Unavailable, match=f"{team.workspace} was embedded with .* `keepwell reembed`"):
        space.check_all_workspaces()


def test_the_command_moves_reports_and_rolls_back_with_no_worker(team, stocked, endpoint, paused):
    def reembed(*options, **expected):
        return keepwell("reembed", "--workspace", team.workspace, *options, **expected)

    to_counter = ("--model", "counter", "--url", endpoint.url)
    endpoint.script.append(refusal(404))
    assert "status 404" in reembed(*to_counter, expect=1)
    assert "--url needs" in reembed("--url", endpoint.url, expect=2)
    assert "no earlier embedder" in reembed("--rollback", expect=1)

    reembed(*to_counter, "--detach")
    assert "latest move: pending" in reembed("--status")
    assert "now uses counter (4 dimensions); embedded 2 passages" in reembed(*to_counter)
    assert "can roll back to intfloat/e5-small-v2 (384 dimensions, 2 passages)" in reembed("--status")
    assert "now uses intfloat/e5-small-v2" in reembed("--rollback")
    assert Operation.objects.count() == 2


def test_the_configured_key_goes_to_no_other_address(team, endpoint, settings):
    settings.EMBEDDING_URL = f"{endpoint.url}/ours"
    settings.EMBEDDING_API_KEY = "ours-only"

    keepwell("reembed", "--workspace", team.workspace, "--model", "other", "--url", f"{endpoint.url}/theirs")

    assert {request.headers["Authorization"] for request in endpoint.requests} == {"Bearer none"}


def test_idle_models_are_let_go_but_for_the_last_one_used():
    class Model:
        pass

    resident = ModelCache(idle_seconds=0.01)
    old, new = (weakref.ref(resident.get(name, Model)) for name in ("old", "new"))

    eventually(lambda: old() is None, seconds=10)

    assert resident.get("new", Model) is new()
