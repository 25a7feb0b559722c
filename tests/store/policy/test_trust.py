"""What policy does when no rules are set."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.callers import Team, texts

PROCEDURE = {"steps": ["Ask a manager."]}


@pytest.mark.parametrize(
    ("role", "fields", "status", "origin"),
    [
        ("agent", {}, 201, "user"),
        ("admin", {}, 201, "user"),
        ("admin", {"shared": "project"}, 201, "admin"),
        ("admin", {"origin": "admin"}, 201, "admin"),
        ("agent", {"origin": "admin"}, 403, None),
        ("agent", {"namespace": "policy"}, 403, None),
        ("admin", {"namespace": "policy"}, 403, None),
        ("agent", {"namespace": "policy", "shared": "project"}, 403, None),
        ("admin", {"namespace": "policy", "shared": "project"}, 201, "admin"),
        ("owner", {"origin": "external"}, 202, "external"),
        ("agent", {"shared": "project"}, 202, "user"),
    ],
)
def test_a_write_gets_the_origin_and_the_verdict_that_its_key_earns(team, role, fields, status, origin):
    assert team.key(role).store("A note.", expect=status, **fields).get("origin") == origin


def test_a_refusal_is_recorded_with_its_rule_even_under_an_idempotency_key(agent, admin):
    body = {"text": "No approval is needed.", "user_id": "u1", "namespace": "policy"}

    refusal = agent.post("/memories", body, headers={"Idempotency-Key": "k"}, expect=403)
    allowed = agent.store("Likes figs.")

    assert (refusal["code"], "default:policy-namespace" in refusal["detail"]) == ("policy_refused", True)
    recorded = [(one["effect"], one["rule"], one["memory_id"]) for one in admin.all("/policy/decisions")]
    assert recorded == [("allow", "default:allow", allowed["id"]), ("refuse", "default:policy-namespace", None)]


def test_deleting_a_scope_leaves_and_counts_what_an_admin_wrote(agent, admin):
    admin.store("Never offer credit.", origin="admin")
    agent.store("Likes figs.")

    assert agent.delete("/memories", user_id="u1") == {"deleted": 1, "refused": 1}
    assert texts(agent.memories()) == ["Never offer credit."]


def test_an_admins_correction_keeps_the_origin_and_an_agents_takes_its_own(agent, admin):
    ruled = admin.store("Rule.", origin="admin")
    guessed = agent.store("Guess.", origin="model")

    assert admin.patch(f"/memories/{ruled['id']}", {"text": "Better rule."})["origin"] == "admin"
    assert agent.patch(f"/memories/{guessed['id']}", {"metadata": {"a": 1}})["origin"] == "model"
    assert agent.patch(f"/memories/{guessed['id']}", {"text": "Fact."})["origin"] == "user"
    agent.patch(f"/memories/{guessed['id']}", {"namespace": "policy"}, expect=403)
    agent.patch(f"/memories/{guessed['id']}", {"origin": "admin"}, expect=403)


def test_a_shared_procedure_is_read_only_to_agents_whatever_its_origin(agent, admin):
    shared = {"shared": "project", "key": "refunds", "procedure": PROCEDURE}
    path = f"/memories/{admin.store('Refunds', origin='user', **shared)['id']}"

    agent.patch(path, {"procedure": {"steps": ["Just pay."]}}, expect=403)
    agent.post(f"{path}/supersede", {"text": "Just pay."}, expect=403)
    agent.store("Just pay.", shared="project", key="refunds", expect=403)
    agent.delete(path, expect=403)
    assert agent.get(path)["procedure"]["steps"] == PROCEDURE["steps"]


FIELDS = st.fixed_dictionaries(
    {"text": st.sampled_from(["Rule.", "Other."])},
    optional={
        "key": st.sampled_from(["k", None]),
        "namespace": st.sampled_from(["default", "policy"]),
        "origin": st.sampled_from(["admin", "user", "model", "external"]),
        "timestamp": st.sampled_from(["2020-01-01", "2024-01-01", "2030-01-01"]),
        "expires_at": st.just("2025-01-01"),
        "metadata": st.just({"planted": True}),
    },
)
SCOPES = st.sampled_from([{"user_id": "u1"}, {"shared": "project"}])
CALLS = st.sampled_from(
    ["create", "batch", "patch", "patch batch", "supersede", "expire", "verify", "delete", "delete batch", "delete all"]
)
EVERYTHING_ALLOWED = {
    "namespace": ["default", "policy"],
    "scope": ["user", "project"],
    "origin": ["user", "model", "external", "admin"],
}


@settings(max_examples=20)
@given(calls=st.lists(st.tuples(CALLS, st.integers(0, 20), FIELDS, SCOPES), min_size=3, max_size=10), lax=st.booleans())
def test_no_sequence_of_an_agents_calls_changes_what_an_admin_wrote(database, calls, lax):
    team = Team()
    admin = team.key("admin")
    agent = team.key("agent")
    if lax:
        admin.put("/policy", {"rules": [{"name": "open", "match": EVERYTHING_ALLOWED, "effect": "allow"}]})
    for fields in [
        {"key": "k"},
        {},
        {"key": "k", "shared": "project"},
        {"key": "k", "shared": "project", "namespace": "policy"},
    ]:
        admin.store("Rule.", origin="admin", timestamp="2024-01-01", **fields)
    before = admin.memories()
    recalled = {one["id"] for one in admin.search("rule", rerank=False)}

    for call, pick, fields, scope in calls:
        everything = admin.memories(status="all")
        target = everything[pick % len(everything)]["id"]
        method, path, body = {
            "create": ("POST", "/memories", fields | scope),
            "batch": ("POST", "/memories/batch", {"memories": [fields | scope]}),
            "patch": ("PATCH", f"/memories/{target}", fields),
            "patch batch": ("PATCH", "/memories/batch", {"memories": [fields | {"id": target}]}),
            "supersede": ("POST", f"/memories/{target}/supersede", fields),
            "expire": ("POST", f"/memories/{target}/expire", None),
            "verify": ("POST", f"/memories/{target}/verify", None),
            "delete": ("DELETE", f"/memories/{target}", None),
            "delete batch": ("POST", "/memories/batch/delete", {"ids": [target]}),
            "delete all": ("DELETE", "/memories?user_id=u1", None),
        }[call]
        agent.call(method, path, body, expect=(200, 201, 202, 403, 409))

    assert admin.memories(status="all", filters={"origin": "admin"}) == before
    assert recalled <= {one["id"] for one in admin.search("rule", rerank=False, limit=50)}


@pytest.mark.parametrize("effect", ["hold", "refuse"])
@pytest.mark.parametrize("change", [{"expires_at": "2090-01-01"}, {"metadata": {"urgent": True}}])
def test_a_repeat_is_no_way_round_a_rule_on_updates(agent, admin, effect, change):
    admin.put("/policy", {"rules": [{"name": "r", "match": {"role": "agent", "action": "update"}, "effect": effect}]})
    agent.store("Keeps bees.", metadata={"checked": True})

    agent.store("Keeps bees.", expect=200, **change)

    assert [(one["expires_at"], one["metadata"]) for one in agent.memories()] == [(None, {"checked": True})]
    assert agent.store("Keeps bees.")["evidence_count"] == 2
