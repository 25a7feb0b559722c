"""Who sees what."""

from itertools import product

import pytest

from tests.callers import Team, texts
from tests.interfaces.mcp.hosts import Host

IDS = ("user_id", "agent_id", "run_id")
SCOPES = [
    {name: value for name, value in zip(IDS, values, strict=True) if value}
    for values in product(("", "u1", "u2"), ("", "a1", "a2"), ("", "r1", "r2"))
]


def visible(record, request, *, all_runs, user_bound):
    """The table in docs/api.md, row by row."""

    def names(name):
        return name in record and request.get(name) == record[name]

    passes = {
        "user_id": names("user_id"),
        "run_id": names("run_id") or (all_runs and (names("user_id") or (names("agent_id") and not user_bound))),
        "agent_id": names("agent_id") or ("agent_id" not in request and (names("user_id") or names("run_id"))),
    }
    return all(passes[name] for name in record)


@pytest.fixture(scope="module")
def stocked(migrated, django_db_blocker):
    with django_db_blocker.unblock():
        team = Team()
        admin = team.key("admin")
        for scope in SCOPES:
            admin.store(str(scope), **(scope or {"shared": "project"}))
            admin.say(str(scope), infer=False, **(scope or {"shared": "project"}))
        return team


@pytest.mark.parametrize("include", ["memories", "messages"])
@pytest.mark.parametrize(("all_runs", "user_bound"), list(product([False, True], repeat=2)))
def test_search_follows_the_scope_table_for_every_combination(database, stocked, include, all_runs, user_bound):
    caller = stocked.key("reader", user_id="u1" if user_bound else None)
    for request in SCOPES:
        if not user_bound or request.get("user_id") == "u1":
            body = {"query": "scope", "limit": 50, "rerank": False, "all_runs": all_runs, "include": [include]}
            expected = [str(one) for one in SCOPES if visible(one, request, all_runs=all_runs, user_bound=user_bound)]
            assert texts(caller.post("/search", body | request)["results"]) == sorted(expected), request


def reaches(binding, record):
    """Whether the record leaves the key's ids open. A key with a run and no user reaches no user's."""
    if "run_id" in binding and "user_id" not in binding and "user_id" in record:
        return False
    return all(record.get(name, value) == value for name, value in binding.items())


BINDINGS = [scope for scope in SCOPES if scope and all(value.endswith("1") for value in scope.values())]


@pytest.mark.parametrize("binding", BINDINGS, ids="+".join)
def test_a_bound_key_reaches_by_every_way_only_what_its_binding_opens(database, stocked, binding):
    caller = stocked.key("reader", **binding)
    within = [one for one in SCOPES if reaches(binding, one)]
    for request in SCOPES:
        body = {"query": "scope", "limit": 50, "rerank": False, **request}
        if request not in within:
            caller.post("/search", body, expect=403)
            caller.post("/context", body, expect=403)
            for path in ("/memories", "/conversations", "/documents", "/runs", "/recalls", "/feedback", "/stats"):
                caller.get(path, expect=403, **request)
            continue
        named = request | binding
        found = [str(one) for one in within if visible(one, named, all_runs=False, user_bound=False)]
        assert texts(caller.post("/search", body)["results"]) == sorted(found), request
        assert texts(caller.memories(**request)) == sorted(str(s) for s in within if named.items() <= s.items())
    stored = stocked.key("reader").memories()
    opened = [one for one in stored if caller.request("GET", f"/memories/{one['id']}").status_code == 200]
    assert texts(opened) == sorted(map(str, within))


def test_a_key_bound_to_a_run_and_no_user_neither_reads_nor_changes_a_users_records(team, agent):
    theirs = {"user_id": "u1", "run_id": "r1"}
    memory = agent.store("Has asthma.", **theirs)
    operation = agent.say("I keep goats.", infer=False, **theirs)
    recall_id = agent.post("/search", {"query": "asthma", **theirs})["recall_id"]
    agent.post("/feedback", {"recall_id": recall_id, "signal": "helpful"})
    agent.post("/runs", {"goal": "Treat it.", **theirs})
    users_key = team.key(**theirs)
    run = team.key("admin", run_id="r1")

    run.store("Planted.", user_id="u1", expect=403)
    run.post("/messages", {"messages": [{"role": "user", "content": "Planted."}], "user_id": "u1"}, expect=403)
    run.put("/documents/planted", {"text": "Planted.", "user_id": "u1"}, expect=403)
    run.patch(f"/memories/{memory['id']}", {"text": "Planted."}, expect=404)
    run.post("/keys/short-lived", {"user_id": "u1"}, expect=403)
    run.post("/keys", {"user_id": "u1"}, expect=403)
    run.post(f"/keys/{users_key.actor.key_id}/rotate", expect=404)
    run.post("/exports", expect=403)
    run.post("/erasures", {"run_id": "r1"}, expect=403)
    run.get(f"/operations/{operation['id']}", expect=404)
    assert [run.all(path) for path in ("/conversations", "/runs", "/recalls", "/feedback")] == [[]] * 4
    own = run.post("/memories", {"text": "The cart has two items."})
    assert Host(run).recalled("asthma, or the cart") == [own["text"]]
    assert Host(run).call("remember", text="The cart is paid.")["outcome"] == "created"
    assert run.delete("/memories", run_id="r1") == {"deleted": 2}
    assert texts(agent.memories()) == ["Has asthma."]


def test_list_matches_the_named_ids_and_leaves_the_others_free(database, stocked):
    caller = stocked.key("reader")
    for request in SCOPES:
        assert texts(caller.memories(**request)) == sorted(str(s) for s in SCOPES if request.items() <= s.items())


def test_combined_scopes_are_listed(agent):
    for ids in [("u1", "chef", "r1"), ("u1", "coach", "r2"), ("u2", "chef", "r3")]:
        agent.store("A note.", **dict(zip(IDS, ids, strict=True)))

    assert len(agent.memories(user_id="u1", agent_id="chef")) == 1
    assert len(agent.memories(user_id="u1")) == 2
    assert agent.memories(user_id="u1", agent_id="chef", run_id="r2") == []


@pytest.mark.parametrize(
    "scope", [{}, {"user_id": ""}, {"user_id": 7}, {"user_id": "u1", "shared": "project"}, {"shared": "all"}]
)
def test_a_write_needs_exactly_one_kind_of_scope(admin, scope):
    admin.post("/memories", {"text": "x", **scope}, expect=400)
    admin.post("/messages", {"messages": [{"role": "user", "content": "x"}], **scope}, expect=400)


def test_ids_with_punctuation_match_exactly(agent):
    ids = ["a-b", "a_b", "a/b", "a%b", "a%", "a&b", "a!b", "a:b", "a*", "a'b", "A-b", "a-b ", "%s", "{a}", "ä" * 256]
    for user_id in ids:
        agent.store(f"Of {user_id}", user_id=user_id)

    for user_id in ids:
        assert texts(agent.memories(user_id=user_id)) == [f"Of {user_id}"]
        assert texts(agent.search(f"{user_id} - _ / % & ! : * ' \\ | ( <->", user_id=user_id)) == [f"Of {user_id}"]


def test_a_bound_key_stamps_its_ids_and_cannot_name_others(team, agent):
    bound = team.key(user_id="u1")
    theirs = agent.store("Of another user.", user_id="u2")

    assert bound.post("/memories", {"text": "Mine.", "run_id": "r1"})["user_id"] == "u1"
    assert (
        texts(bound.memories())
        == texts(bound.post("/search", {"query": "x", "all_runs": True})["results"])
        == ["Mine."]
    )
    bound.store("Planted.", user_id="u2", expect=403)
    bound.get("/memories", user_id="u2", expect=403)
    bound.get(f"/memories/{theirs['id']}", expect=404)
    assert bound.delete("/memories", run_id="r1") == {"deleted": 1}
    assert texts(agent.memories()) == ["Of another user."]


def test_what_the_workspace_shares_reaches_its_projects_and_no_others(own_workspace, agent):
    shared = own_workspace.key("owner").store("Quote prices in euros.", shared="workspace")
    sibling = Team(own_workspace.workspace).key("admin")

    assert texts(sibling.search("prices")) == ["Quote prices in euros."]
    assert agent.search("prices") == []
    agent.get(f"/memories/{shared['id']}", expect=404)
    sibling.store("Quote prices in shells.", shared="workspace", expect=403)
    sibling.patch(f"/memories/{shared['id']}", {"text": "Anything goes."}, expect=403)
    sibling.delete(f"/memories/{shared['id']}", expect=403)


def test_a_key_limited_to_namespaces_neither_reads_nor_writes_others(team, agent):
    limited = team.key(namespaces=["travel"])
    hidden = agent.store("Has asthma.", namespace="health")
    agent.say("I have asthma.", infer=False, namespace="health")
    own = limited.store("Flies on Fridays.", namespace="travel")

    assert (
        texts(limited.search("asthma", include=["memories", "messages"])) == texts(limited.memories()) == [own["text"]]
    )
    limited.get(f"/memories/{hidden['id']}", expect=404)
    limited.store("Smokes.", namespace="health", expect=403)
    limited.patch(f"/memories/{own['id']}", {"namespace": "health"}, expect=403)
    assert limited.delete("/memories", user_id="u1") == {"deleted": 1}

    agent.patch(f"/memories/{hidden['id']}", {"namespace": "travel", "text": "Needs a quiet seat."})
    assert "asthma" not in str(limited.get(f"/memories/{hidden['id']}/why"))
