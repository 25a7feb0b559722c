"""Deleting by scope, entities, and what keys and policy allow."""

import pytest

from keepwell.core import limits
from tests.interfaces.mem0.calling import Mem0, texts

ANA = {"user_id": "ana"}
EVERYONE = {"NOT": {"user_id": "nobody"}}


def entities(mem0, **query):
    listed = mem0.call("GET", "/v1/entities/", **query)["results"]
    return {(one["type"], one["name"]): one["total_memories"] for one in listed}


def test_an_unreadable_or_unconfined_delete_deletes_nothing(mem0):
    mem0.store("Likes tea.", **ANA)
    unreadable = ["[object Object]", "", "None", "null", "{'a': datetime.date(2024, 1, 1)}", "{'a': {1}}", "[]"]
    unreadable += ["{'run_id': 'a', 'run_id': {'ne': 'b'}}", "{" * 5000, "{**{}}", "{'a': '\\x00'}", "{'a': 1e999}"]
    queries = [ANA | {name: value} for name in ("filters", "metadata") for value in unreadable]
    queries += [{}, {"user_id": ""}, ANA | {"run_id": ""}, ANA | {"session": "r1"}, {"metadata": {"a": None}}]
    queries += [{"filters": one} for one in ({}, {"user_id": None}, {"user_id": {"ne": "bo"}}, EVERYONE)]
    queries += [{"filters": {"OR": [{"user_id": "bo"}, {"keywords": "tea"}]}}, ANA | {"filters": {"tier": 1}}]

    for query in queries:
        mem0.delete_all(expect=400, **query)
    mem0.call("DELETE", "/v1/memories/?user_id=bo&user_id=ana", expect=400)
    mem0.call("DELETE", "/v1/memories/", {"filters": {"run_id": "r1"}}, expect=400, **ANA)
    mem0.delete_all(project_id="another", expect=404, **ANA)
    assert texts(mem0.all(ANA)) == ["Likes tea."]


def test_a_delete_takes_what_all_its_parts_match_and_nothing_shared(mem0, admin):
    for text, options in {"a": {"metadata": {"old": True}}, "b": {"app_id": "shop"}, "c": {}}.items():
        mem0.store(text, **ANA, **options)
    mem0.store("d", agent_id="chef")
    shared = admin.store("e", shared="project", metadata={"app_id": "shop"})

    for query, left in [
        (ANA | {"metadata": {"old": True}}, "bcd"),
        ({"filters": {"AND": [{"appId": "shop"}]}}, "cd"),
        ({"user_id": "*"}, "d"),
    ]:
        reply = Mem0(admin).delete_all(**query)
        assert (reply["deleted"], texts(mem0.all(EVERYONE))) == (1, list(left))
    assert mem0.call("GET", f"/v1/event/{reply['event_id']}/")["status"] == "SUCCEEDED"
    assert admin.get(f"/memories/{shared['id']}")["status"] == "active"


def test_deleting_a_run_keeps_a_fact_that_another_run_also_gave(mem0):
    mem0.infer("I am vegetarian.", "I live in Cork.", run_id="r1", **ANA)
    mem0.infer("I am vegetarian.", run_id="r2", **ANA)

    reply = mem0.delete_all(run_id="r1")
    assert (reply["deleted"], reply["kept"], "outside the run" in reply["message"]) == (1, 1, True)
    assert [one["run_id"] for one in mem0.all({"run_id": "r2"})] == ["r2"]


def test_what_was_deleted_can_be_added_again(mem0):
    for _ in range(2):
        mem0.infer("I have been a vegetarian for as long as I remember.", "I live in Cork.", **ANA)
        assert mem0.delete_all(**ANA)["deleted"] == 2


def test_entities_are_counted_and_deleted_by_their_exact_names_with_their_messages(mem0, monkeypatch):
    for name in ("a/b", "/a//b/", "*"):
        mem0.rest.store("Likes tea.", user_id=name)
    mem0.infer("I live in Cork.", agent_id="chef", app_id="shop", run_id="r1", **ANA)
    mem0.store("Opens at nine.", app_id="shop")
    users = {("user", name): 1 for name in ("a/b", "/a//b/", "*", "ana")}
    assert entities(mem0) == users | {("agent", "chef"): 1, ("app", "shop"): 2, ("run", "r1"): 1}
    page = mem0.call("GET", "/v1/entities/", page=4, page_size=2)
    assert (page["count"], page["total_users"], [one["name"] for one in page["results"]]) == (7, 4, ["r1"])
    with monkeypatch.context() as patch:
        patch.setattr(limits, "MEM0_ENTITIES", 6)
        mem0.call("GET", "/v1/entities/", expect=413)

    for path in ("/v2/entities/user/%2Fa%2F%2Fb%2F/", "//v1/entities/user/%2A/", "/v2/entities/app/shop/"):
        mem0.call("DELETE", path)
    assert entities(mem0) == {("user", "a/b"): 1}
    assert mem0.rest.all("/conversations") == []


def test_a_bound_key_reaches_only_its_own(team, mem0):
    bos = mem0.add("Likes jazz.", infer=False, user_id="bo", app_id="shop")
    anas = Mem0(team.key("agent", **ANA))
    memory_id = bos["results"][0]["id"]
    anas.store("Likes tea.", app_id="shop")

    for wide in ({"user_id": "*"}, EVERYONE, {"OR": [{"user_id": "bo"}, ANA]}, {"app_id": "shop"}, {}):
        assert texts(anas.all(wide)) == texts(anas.search("likes", wide, threshold=0)) == ["Likes tea."]
    assert entities(anas) == {("user", "ana"): 1, ("app", "shop"): 1}
    assert anas.call("GET", "/v1/events/")["count"] == 1
    anas.call("POST", "/v3/memories/", {"filters": {"user_id": "bo"}}, expect=403)
    anas.call("DELETE", "/v2/entities/user/bo/", expect=403)
    anas.add("Hello", user_id="bo", expect=403)
    for path in (f"/v1/memories/{memory_id}/", f"/v1/memories/{memory_id}/history/", f"/v1/event/{bos['event_id']}/"):
        anas.call("GET", path, expect=404)
    anas.delete_all(expect=400)
    anas.delete_all(user_id="*")
    assert texts(mem0.all(EVERYONE)) == ["Likes jazz."]


def test_another_project_and_another_namespace_see_nothing(team, mem0, outsider):
    memory_id = mem0.store("Likes tea.", app_id="shop", **ANA)

    for other in (Mem0(outsider), Mem0(team.key("agent", namespaces=["notes"]))):
        assert other.all(ANA) == other.search("tea", {"app_id": "*"}, threshold=0) == []
        assert (entities(other), other.delete_all(user_id="*")["deleted"]) == ({}, 0)
        other.call("PUT", f"/v1/memories/{memory_id}/", {"text": "Mine."}, expect=404)


@pytest.mark.parametrize("action", ["create", "update", "delete"])
def test_a_held_write_says_so(mem0, admin, action):
    memory_id = mem0.store("Likes tea.", **ANA)
    admin.put("/policy", {"rules": [{"name": "ask", "match": {"action": [action]}, "effect": "hold"}]})
    path = f"/v1/memories/{memory_id}/"
    listed = {"memory_id": memory_id}
    calls = {
        "create": [
            ("POST", "/v3/memories/add/", {"messages": [{"role": "user", "content": "x"}], "infer": False, **ANA})
        ],
        "update": [("PUT", path, {"text": "x"}), ("PUT", "/v1/batch/", {"memories": [listed | {"text": "x"}]})],
        "delete": [
            ("DELETE", path),
            ("DELETE", "/v1/batch/", {"memories": [listed]}),
            ("DELETE", "/v1/memories/?user_id=ana"),
        ],
    }

    for call in calls[action]:
        assert "review" in mem0.call(*call, expect=202)["message"]
    if action == "create":
        assert [one["event"] for one in mem0.infer("I live in Cork.", **ANA)["results"]] == ["HELD"]
    assert texts(mem0.all(ANA)) == ["Likes tea."]


def test_what_policy_protects_stays_and_the_caller_is_told(mem0, admin):
    admin.store("Is on the enterprise plan.", origin="admin", **ANA)

    assert "Protected by policy: 1" in mem0.delete_all(**ANA)["message"]
    assert mem0.call("DELETE", "/v2/entities/user/ana/", expect=403)["code"] == "policy_refused"
