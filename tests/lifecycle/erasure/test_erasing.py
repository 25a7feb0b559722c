"""What an erasure covers, and how it stands up to jobs, requests and crashes."""

import threading
import weakref
from itertools import pairwise
from uuid import UUID

import pytest
from django.utils import timezone

from keepwell.lifecycle.erasure import erasure_list, progress, tables, user_erasure
from keepwell.lifecycle.erasure.memory_removal import MemoryRemover
from keepwell.operations import runner
from keepwell.operations.models import Operation
from keepwell.recall.search.cache import Cache
from keepwell.store.actions import creating
from keepwell.store.memories.models import Memory
from keepwell.store.passages import index
from keepwell.workspaces.projects.models import Project
from tests.callers import Team, in_parallel, texts
from tests.lifecycle.erasure.planting import done, erase, new_marker, once
from tests.lifecycle.erasure.searching import traces


def attempt(team, operation):
    with team.inside():
        Operation.objects.filter(id=operation["id"]).update(free_at=timezone.now())
        runner.attempt(UUID(operation["id"]))


def test_several_ids_narrow_it(admin):
    scopes = [{"user_id": "u"}, {"agent_id": "a"}, {"user_id": "u", "agent_id": "a"}, {"user_id": "v", "agent_id": "a"}]
    for n, scope in enumerate(scopes):
        admin.store(f"Note {n}.", **scope)

    assert erase(admin, user_id="u", agent_id="a")["counts"]["memories"] == 1
    assert texts(admin.memories()) == ["Note 0.", "Note 1.", "Note 3."]
    erase(admin, agent_id="a")
    assert texts(admin.memories()) == ["Note 0."]


@pytest.mark.parametrize("user_id", ['O\'Neil "%s" \\ 100%', "zoë\n\t\x1f😀"])
def test_an_id_is_taken_to_the_letter(team, admin, user_id):
    marker = new_marker()
    admin.post("/memories", {"text": marker, "user_id": user_id}, **once())
    admin.store("Stays.", user_id=user_id + "2")
    with team.inside():
        tables.delete(Memory.objects.filter(realm_id=team.project.id, user_id=user_id))  # only the ledger knows now

    erase(admin, user_id=user_id)

    assert traces(team.project.workspace_id, marker) == set()
    assert texts(admin.memories()) == ["Stays."]


def test_erasing_twice_or_nobody_is_fine_and_the_id_can_be_used_again(admin):
    admin.store("Likes tea.")
    assert [erase(admin, user_id=one)["counts"]["memories"] for one in ("u1", "u1", "nobody")] == [1, 0, 0]

    admin.store("Likes tea.")

    assert texts(admin.search("tea", rerank=False)) == ["Likes tea."]
    assert len(admin.all("/erasures", user_id="u1")) == 2


@pytest.mark.parametrize("body", [{}, {"user_id": ""}, {"shared": "project"}, {"user_id": None}])
def test_it_must_name_an_id(team, body):
    team.key("admin", agent_id="a").post("/erasures", body, expect=400)


def test_a_limited_key_erases_only_within_its_binding(team, admin):
    admin.store("With a.", user_id="u1", agent_id="a")
    admin.store("With b.", user_id="u1", agent_id="b")
    team.key("admin", namespaces=["notes"]).post("/erasures", {"user_id": "u1"}, expect=403)

    receipt = erase(team.key("admin", agent_id="a"), user_id="u1")

    assert (receipt["named"], texts(admin.memories())) == (["user_id", "agent_id"], ["With b."])
    assert [len(team.key("admin", agent_id=one).all("/erasures")) for one in "ab"] == [1, 0]


def test_a_key_that_erases_its_own_user_gets_the_receipt_and_leaves_no_trace(team):
    marker = new_marker()
    own = team.key("admin", user_id=marker)

    assert done(own, "POST", "/erasures", {"user_id": marker}, **once())["result"]["counts"]["keys"] == 1
    assert traces(team.project.workspace_id, marker) == set()


def test_a_retried_write_is_not_carried_out_again_but_a_retried_erasure_gets_its_first_reply(admin):
    write = once()
    erasure = once()
    note = {"text": "Likes tea.", "user_id": "u1"}
    admin.post("/memories", note, **write)
    first = done(admin, "POST", "/erasures", {"user_id": "u1"}, **erasure)

    assert admin.post("/memories", note, expect=409, **write)["code"] == "reply_erased"
    assert done(admin, "POST", "/erasures", {"user_id": "u1"}, **erasure) == first


def test_a_run_takes_the_facts_that_only_it_gave_and_leaves_the_others_without_it(team, admin):
    marker = new_marker()
    place = new_marker().title()
    run = {"user_id": "u1", "run_id": marker, "conversation_id": marker}
    admin.say(f"I live in {place}.", "I work at Acme.", **run)
    admin.say("I work at Acme.", user_id="u1", run_id="later")
    admin.post("/runs", {"user_id": "u1", "run_id": marker, "goal": f"Find {marker}."})
    admin.post("/runs/finish", {"user_id": "u1", "run_id": marker, "episode": {"lesson": "Ask."}})
    done(admin, "POST", "/snapshots", {"name": "before"})
    assert len(admin.memories(user_id="u1")) == 3

    receipt = erase(admin, run_id=marker)

    assert traces(team.project.workspace_id, place) == set()
    done(admin, "POST", "/snapshots/before/restore")
    [kept] = admin.memories(user_id="u1")
    assert ("Acme" in kept["text"], [source["run_id"] for source in kept["sources"]]) == (True, ["later"])
    assert receipt["counts"].items() >= {"memories": 2, "restated_memories": 1}.items()
    assert traces(team.project.workspace_id, marker) == set()
    assert kept["id"] in [one["id"] for one in admin.search("Acme", rerank=False)]
    assert admin.get("/ledger/verify")["intact"]


def test_it_reaches_branches_and_their_branches_but_not_the_parent(team):
    family = [team, *(Team() for _ in range(4))]
    for parent, branch in pairwise(family):
        Project.objects.filter(id=branch.project.id).update(branched_from=parent.project)
    keys = [one.key("admin") for one in family]
    for key in keys:
        key.store("Likes tea.")
    team.key("owner").delete(f"/projects/{family[3].project.id}")

    assert len(erase(keys[1], user_id="u1")["digests"]) == 3
    assert [len(keys[n].memories()) for n in (0, 1, 2, 4)] == [1, 0, 0, 0]


def test_queued_and_stopped_jobs_bring_nothing_back(team, admin, paused):
    marker = new_marker()
    said = {"messages": [{"role": "user", "content": f"I live in {marker}."}], "user_id": "u1"}
    jobs = [admin.post("/messages", said), admin.put("/documents/d", {"text": marker, "user_id": "u1"})]
    admin.post(f"/operations/{jobs[1]['id']}/cancel")

    attempt(team, admin.post("/erasures", {"user_id": "u1"}))

    for job in jobs:
        attempt(team, job)
        admin.post(f"/operations/{job['id']}/retry", expect=404)
    assert traces(team.project.workspace_id, marker) == set()


def test_a_queued_import_goes_on_with_everyone_else(team, admin, paused):
    marker = new_marker()
    waiting = admin.post("/imports", f"user_id,text\nu1,{marker}\nu2,Likes tea.\n".encode(), format="csv")
    assert traces(team.project.workspace_id, marker)

    attempt(team, admin.post("/erasures", {"user_id": "u1"}))
    assert traces(team.project.workspace_id, marker) == set()

    attempt(team, waiting)
    assert texts(admin.memories()) == ["Likes tea."]


def erasing_at_call(monkeypatch, admin, module, name, number):
    """Has another connection erase u1 just after that call of the function."""
    original = getattr(module, name)
    calls = []

    def interrupted(*arguments, **options):
        result = original(*arguments, **options)
        calls.append(name)
        if len(calls) == number:
            in_parallel(lambda _: erase(admin, user_id="u1"), [1])
        return result

    monkeypatch.setattr(module, name, interrupted)
    return calls


@pytest.mark.parametrize(("kind", "embedding"), [("messages", 1), ("messages", 2), ("document", 1)])
def test_a_running_job_brings_nothing_back(team, admin, monkeypatch, kind, embedding):
    marker = new_marker()
    calls = erasing_at_call(monkeypatch, admin, index, "embed", embedding)

    if kind == "messages":
        admin.post("/messages", {"messages": [{"role": "user", "content": f"I live in {marker}."}], "user_id": "u1"})
    else:
        admin.put("/documents/d", {"text": marker, "user_id": "u1"})

    assert len(calls) >= embedding
    assert traces(team.project.workspace_id, marker) == set()


def test_a_write_that_was_under_way_is_refused(admin, monkeypatch):
    erasing_at_call(monkeypatch, admin, creating, "embed", 1)

    assert admin.store("Likes tea.", expect=409)["code"] == "erased_meanwhile"
    assert admin.memories() == []


def test_it_goes_in_batches_cannot_be_cancelled_and_resumes_after_failing(team, admin, paused, monkeypatch):
    marker = new_marker()
    original = MemoryRemover._remove_batch
    batches = []
    admin.post("/memories/batch", {"memories": [{"text": f"Note {n}.", "user_id": marker} for n in range(5)]})

    def failing(self, memory_ids):
        batches.append(memory_ids)
        if 2 <= len(batches) <= 1 + runner.ATTEMPTS:
            raise OSError
        return original(self, memory_ids)

    monkeypatch.setattr(progress, "BATCH", 2)
    monkeypatch.setattr(MemoryRemover, "_remove_batch", failing)
    operation = admin.post("/erasures", {"user_id": marker})
    assert operation["id"] in [str(order.id) for order in erasure_list.read("ids").orders]
    attempt(team, operation)

    assert len(admin.memories()) == 3
    assert admin.get(f"/operations/{operation['id']}")["progress"] == {"stage": "memories", "done": 2, "total": 5}
    assert admin.post(f"/operations/{operation['id']}/cancel", expect=409)["code"] == "not_cancellable"
    for _ in range(runner.ATTEMPTS - 1):
        attempt(team, operation)
    assert admin.get(f"/operations/{operation['id']}")["status"] == "failed"
    assert admin.get(f"/erasures/{operation['id']}")["status"] == "unfinished"

    with team.inside():
        user_erasure.retry_failed(team.project.workspace_id)
    attempt(team, operation)

    assert admin.get(f"/erasures/{operation['id']}")["receipt"]["counts"]["memories"] == 5
    assert traces(team.project.workspace_id, marker) == set()
    assert admin.get("/ledger/verify")["intact"]


def test_an_idle_process_lets_go_of_what_it_cached():
    class Arrays:
        pass

    cache = Cache(capacity=10, seconds=0.01)
    arrays = Arrays()
    freed = threading.Event()
    weakref.finalize(arrays, freed.set)
    cache.put("scope", arrays, 1)
    del arrays

    assert freed.wait(30)
