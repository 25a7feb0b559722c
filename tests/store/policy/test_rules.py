"""Rules that admins set."""

import json
from datetime import datetime, timedelta

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from keepwell.core import limits
from keepwell.core.actor import Origin, Role
from keepwell.core.scope import Scope
from keepwell.store.policy.rulebook import cite
from keepwell.store.policy.rules import Rule
from keepwell.store.policy.verdicts import Rulebook, Write, decide
from tests.commands import keepwell

SECRET = "sk-" + "proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4zAb3dEf6hIj9kLm2n"
CARD = "4242 " * 3 + "4242"


def rule(caller, tier="project", **fields):
    return caller.put("/policy", {"rules": [{"name": "r", **fields}]}, tier=tier)


def lifetime(memory):
    return datetime.fromisoformat(memory["expires_at"]) - datetime.fromisoformat(memory["created_at"])


def test_the_first_matching_effect_decides_and_is_cited(agent, admin):
    rules = [
        {"name": "episodes", "match": {"namespace": "health", "kind": "episodic"}, "effect": "allow"},
        {"name": "runs", "match": {"namespace": "health", "scope": "run"}, "effect": "refuse"},
        {"name": "health", "match": {"namespace": "health", "role": "agent"}, "effect": "hold"},
    ]
    admin.put("/policy", {"rules": rules})

    assert agent.store("a", namespace="health", kind="episodic", expect=201)["rule"] == "project@1:episodes"
    agent.store("b", namespace="health", user_id="u1", run_id="r", expect=403)
    assert agent.store("c", namespace="health", expect=202)["rule"] == "project@1:health"
    admin.store("d", namespace="health", expect=201)


def test_only_a_rule_that_names_a_default_lifts_it(agent, admin):
    rule(admin, effect="allow")
    agent.store("a", origin="external", expect=202)

    rule(admin, effect="allow", match={"origin": "external"})
    agent.store("b", origin="external", expect=201)
    agent.store("c", origin="external", shared="project", expect=202)


def test_a_project_cannot_loosen_its_workspace(own_workspace):
    owner = own_workspace.key("owner")
    admin = own_workspace.key("admin")
    rule(owner, "workspace", effect="refuse", match={"namespace": "health"})
    rule(admin, effect="allow", match={"namespace": "health"})

    assert "workspace@1:r" in admin.store("a", namespace="health", expect=403)["detail"]
    admin.put("/policy", {"rules": []}, tier="workspace", expect=403)


def some(values):
    return st.lists(st.sampled_from(values), min_size=1, max_size=2)


MATCHES = {"namespace": some(["a", "policy"]), "origin": some(list(Origin)), "scope": some(["user", "project"])}
RULES = st.lists(
    st.builds(
        Rule,
        name=st.just("r"),
        match=st.fixed_dictionaries({}, optional=MATCHES),
        effect=st.sampled_from(["allow", "hold", "refuse"]),
        min_confidence=st.sampled_from([None, 0.1, 0.9]),
        retention_days=st.sampled_from([None, 1.0, 9.0]),
    ),
    max_size=3,
)
WRITES = st.builds(
    Write,
    action=st.just("create"),
    role=st.sampled_from(list(Role)),
    origin=st.sampled_from(list(Origin)),
    scope=st.sampled_from([Scope("u1"), Scope(shared="project")]),
    namespace=st.sampled_from(["a", "policy"]),
    kind=st.just("semantic"),
    confidence=st.just(0.5),
)


@given(workspace=RULES, project=RULES, write=WRITES)
def test_no_project_rules_make_a_workspace_rules_verdict_milder(workspace, project, write):
    alone = decide(Rulebook(cite("workspace", workspace)), write)
    both = decide(Rulebook(cite("workspace", workspace), cite("project", project)), write)

    if not alone.rule.startswith("default:"):
        assert both.effect.strictness >= alone.effect.strictness
    assert (both.retention or timedelta.max) <= (alone.retention or timedelta.max)


def test_rules_set_expiry_retention_and_least_confidence(agent, admin):
    rule(admin, default_expiry_days=7, retention_days=30, min_confidence=0.6)

    assert lifetime(agent.store("a")) == timedelta(days=7)
    long = agent.store("b", expires_at="2999-01-01")
    assert (
        lifetime(long) == lifetime(agent.patch(f"/memories/{long['id']}", {"expires_at": None})) == timedelta(days=30)
    )
    assert "0.6" in agent.store("c", confidence=0.5, expect=403)["detail"]


def test_rules_are_versioned_and_audited(admin):
    assert admin.get("/policy").items() >= {"version": 0, "rules": []}.items()
    first = rule(admin, effect="hold")
    assert rule(admin, effect="hold") == first
    rule(admin, effect="refuse")

    assert admin.get("/policy", version=1) == first
    assert [one["version"] for one in admin.all("/policy/versions")] == [2, 1]
    admin.put("/policy", {"rules": [], "version": 1}, expect=409)
    assert len(admin.all("/audit", event="policy.changed")) == 2


def test_a_dry_run_tells_what_other_rules_would_do_and_writes_nothing(admin):
    trial = {"memory": {"text": f"Pays with {CARD}", "user_id": "u1"}}
    rules = {"rules": [{"name": "agents", "match": {"role": "agent"}, "effect": "hold"}]}

    assert admin.post("/policy/dry-run", trial).items() >= {"effect": "allow", "redactions": {"card_number": 1}}.items()
    assert admin.post("/policy/dry-run", trial | {"project": rules})["rule"] == "project@trial:agents"
    assert admin.post("/policy/dry-run", trial | {"action": "delete", "target_origin": "admin"})["effect"] == "refuse"
    assert admin.memories(status="all") == admin.all("/policy/decisions") == []


def test_a_secret_reaches_no_table_by_any_write(own_workspace):
    admin = own_workspace.key("admin")
    once = {"Idempotency-Key": "k"}
    told = {"text": f"My key is {SECRET}", "metadata": {"card": CARD}, "reason": SECRET}
    call = {"type": "function", "function": {"name": "pay", "arguments": json.dumps({"key": SECRET})}}

    stored = admin.post("/memories", told | {"user_id": "u1", "episode": {"situation": SECRET}}, headers=once)
    path = f"/memories/{stored['id']}"
    corrected = admin.patch(path, {"value": [SECRET]})
    admin.post(f"{path}/verify", {"reason": SECRET})
    for decision, body in [("approve", told), ("reject", {"reason": SECRET})]:
        admin.post(f"/reviews/{admin.store(decision, origin='external', expect=202)['review_id']}/{decision}", body)
    admin.post(f"{path}/supersede", told)
    admin.delete(path, reason=SECRET)
    operation = admin.say(f"Use {CARD}", {"role": "assistant", "tool_calls": [call]}, metadata={"key": SECRET})

    assert (stored["text"], stored["redactions"]) == ("My key is [REDACTED:api_key]", {"api_key": 3, "card_number": 1})
    assert corrected["redactions"] == {"api_key": 1}
    assert operation["redactions"] == {"api_key": 2, "card_number": 1}
    with own_workspace.inside(), connection.cursor() as cursor:
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f'SELECT * FROM "{table}"')
            dump = str(cursor.fetchall()).lower()
            assert (SECRET[10:].lower() in dump, CARD in dump) == (False, False), table


def test_a_secret_in_a_name_is_refused_by_field(agent):
    said = {"user_id": "u1", "messages": [{"role": "user", "content": "Hello.", "name": SECRET}], "namespace": SECRET}

    refusals = [
        agent.store("a", key=f"openai/{SECRET}", namespace=SECRET, expect=400),
        agent.post("/messages", said, expect=400),
    ]

    assert [sorted(one["errors"]) for one in refusals] == [["key", "namespace"], ["messages.0.name", "namespace"]]
    assert SECRET not in str(refusals)


@pytest.mark.parametrize(
    ("path", "body"),
    [
        (
            "/memories",
            {"text": "My password is Quill7&fern", "value": "Quill7&fern", "entities": [{"name": "Quill7&fern"}]},
        ),
        ("/memories", {"text": "Quill7&fern", "metadata": {"password": "Quill7&fern"}}),
        ("/memories", {"text": "Quill7&fern", "key": "wifi_password"}),
        ("/relations", {"subject": "Ana", "predicate": "has_password", "object": "Quill7&fern"}),
        ("/relations", {"subject": "Ana", "predicate": "wifi_password", "object": "Quill7&fern", "text": "Her login."}),
    ],
)
def test_a_secret_that_one_field_gives_away_is_taken_out_of_the_others(agent, path, body):
    stored = agent.post(path, {"user_id": "u1", **body})

    assert (list(stored["redactions"]), "Quill7" in str(stored)) == (["password"], False)


def test_a_request_made_of_labels_is_refused_with_the_limit(agent, monkeypatch):
    monkeypatch.setattr(limits, "SECRET_LABELS", 1000)
    messages = [{"role": "user", "content": "Hello.", "reasoning": "pass: " * 600}] * 2

    assert "1,000" in agent.post("/messages", {"user_id": "u1", "messages": messages}, expect=413)["detail"]


def test_policy_can_redact_or_hold_personal_data(agent, admin):
    text = "Write to ilka@example.org."
    assert agent.store(text)["text"] == text

    rule(admin, personal_data="redact")
    assert agent.store(text, user_id="u2")["text"] == "Write to [REDACTED:email]."
    assert agent.say(text, infer=False)["redactions"] == {"email": 1}

    rule(admin, personal_data="hold")
    agent.store(text, user_id="u3", expect=202)
    agent.patch(f"/memories/{agent.store('Nothing personal.')['id']}", {"text": text}, expect=202)


FILE = "rules:\n  - name: no\n    match: {namespace: santé, role: Agent}\n    effect: HOLD\n"


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode(),
        FILE.encode("utf-16"),
        f"# Ours\n\n{FILE}\n".replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(
            [{"name": "no", "match": {"namespace": ["santé"], "role": "agent"}, "effect": "hold"}], indent="\t"
        ).encode(),
    ],
)
def test_rules_go_in_and_come_out_as_a_file(team, agent, tmp_path, content):
    place = ("--workspace", team.workspace, "--project", team.project.name)
    file = tmp_path / ("rules.json" if content.startswith(b"[") else "rules.yaml")
    file.write_bytes(content)
    write = json.dumps({"text": "a", "user_id": "u1", "namespace": "santé"})

    assert json.loads(keepwell("policy", "try", write, "--file", file, *place))["effect"] == "hold"
    keepwell("policy", "apply", file, *place)

    assert agent.store("a", namespace="santé", expect=202)["rule"] == "project@1:no"
    file = tmp_path / "shown.yaml"
    file.write_text(keepwell("policy", "show", *place))
    assert "version 1" in keepwell("policy", "apply", file, *place)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rules"),
        ("rules: [", "line 1"),
        (FILE + "    effect: allow\n", "second time"),
        (FILE.replace("effect", "efect"), "rules.0.efect"),
        (FILE + FILE.removeprefix("rules:\n"), "two rules"),
        (FILE.replace("Agent", ""), "rules.0.match.role: has no value"),
        ("&a [*a, *a]", "values at most"),
    ],
)
def test_a_bad_rules_file_is_refused_with_its_cause(team, tmp_path, content, cause):
    (tmp_path / "rules.yaml").write_text(content)

    assert cause in keepwell("policy", "apply", tmp_path / "rules.yaml", "--workspace", team.workspace, expect=1)
