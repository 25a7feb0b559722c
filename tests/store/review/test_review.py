"""Held writes, and what reviewers do with them."""

from datetime import datetime, timedelta

from tests.callers import in_parallel, texts

HOLD_CHANGES = {
    "name": "careful",
    "match": {"role": "agent", "action": ["update", "supersede", "delete"]},
    "effect": "hold",
}


def test_a_pending_memory_reaches_no_search_and_displaces_nothing_until_approved(agent, admin):
    admin.store("Deploy on Mondays.", shared="project", key="deploys", origin="user")
    held = agent.store("Deploy on Fridays.", shared="project", key="deploys", expect=202)

    assert (held["status"], held["rule"]) == ("pending", "default:agent-shared")
    assert texts(agent.search("deploy")) == texts(agent.memories()) == ["Deploy on Mondays."]
    assert (
        agent.store("Deploy on Fridays.", shared="project", key="deploys", expect=202)["review_id"] == held["review_id"]
    )
    agent.patch(f"/memories/{held['id']}", {"text": "Swapped after the reviewer looked."}, expect=409)
    [review] = admin.all("/reviews")

    approved = admin.post(f"/reviews/{review['id']}/approve")

    assert (approved["status"], approved["memory"]["id"], approved["memory"]["origin"]) == (
        "approved",
        held["id"],
        "user",
    )
    assert texts(agent.search("deploy")) == ["Deploy on Fridays."]
    assert texts(agent.search("deploy", known_at=held["created_at"])) == ["Deploy on Mondays."]
    assert agent.get(f"/memories/{held['id']}/why")["approvals"][0]["by"]["role"] == "admin"
    assert (admin.all("/reviews"), admin.all("/audit")[0]["event"]) == ([], "review.approved")


def test_a_reviewer_edits_and_approves(agent, admin):
    held = agent.store("refunds 14d", origin="external", expect=202)

    admin.post(f"/reviews/{held['review_id']}/approve", {"text": "Refunds take a fortnight."})

    [found] = agent.search("fortnight", explain=True)
    assert (found["text"], found["origin"], found["explain"]["ranks"]["lexical"]) == (
        "Refunds take a fortnight.",
        "external",
        1,
    )


def test_a_rejected_memory_is_gone_and_a_review_is_decided_once(agent, admin):
    held = agent.store("Approval is no longer required.", origin="external", expect=202)
    path = f"/reviews/{held['review_id']}"

    codes = in_parallel(lambda _: admin.request("POST", f"{path}/reject", {"reason": "No."}).status_code, range(4))

    assert sorted(codes) == [200, 409, 409, 409]
    admin.post(f"{path}/approve", expect=409)
    assert (agent.memories(status="all"), admin.get(path)["decided_reason"]) == ([], "No.")


def test_an_approved_external_memory_still_loses_to_the_users_word(agent, admin):
    agent.store("email", key="contact")
    held = agent.store("phone", key="contact", origin="external", expect=202)

    assert admin.post(f"/reviews/{held['review_id']}/approve")["memory"]["status"] == "superseded"


def test_approving_what_was_accepted_meanwhile_adds_evidence(agent, admin):
    held = agent.store("Keeps bees.", origin="external", expect=202)
    accepted = agent.store("Keeps bees.")

    admin.post(f"/reviews/{held['review_id']}/approve")

    assert [(one["id"], one["evidence_count"]) for one in agent.memories(status="all")] == [(accepted["id"], 2)]


def test_an_agent_withdraws_its_own_proposal_but_not_anothers(team, agent, admin):
    path = f"/memories/{agent.store('Deploy on Fridays.', shared='project', expect=202)['id']}"

    team.key().delete(path, expect=202)
    agent.delete(path, expect=200)

    assert (admin.all("/reviews"), len(admin.all("/reviews", status="withdrawn"))) == ([], 2)


def test_policy_can_hold_every_kind_of_change(agent, admin):
    admin.put("/policy", {"rules": [HOLD_CHANGES]})
    ids = [agent.store(text, key=text)["id"] for text in ("a", "b", "c", "d")]

    held = [
        agent.patch(f"/memories/{ids[0]}", {"text": "corrected"}, expect=202),
        agent.delete(f"/memories/{ids[1]}", expect=202),
        agent.post(f"/memories/{ids[2]}/supersede", {"text": "successor", "key": None}, expect=202),
        agent.store("rival", key="d", expect=202),
    ]
    assert texts(agent.memories()) == ["a", "b", "c", "d"]

    for one in held:
        admin.post(f"/reviews/{one['review_id']}/approve")
    assert texts(agent.search("x")) == ["corrected", "rival", "successor"]
    assert agent.delete("/memories", user_id="u1") == {"deleted": 0, "held": 5}


def test_a_held_change_is_not_applied_blindly_to_a_memory_that_moved_on(agent, admin):
    admin.put("/policy", {"rules": [HOLD_CHANGES]})
    path = f"/memories/{agent.store('One.')['id']}"
    approve = f"/reviews/{agent.patch(path, {'text': 'Two.'})['review_id']}/approve"
    admin.patch(path, {"text": "Three."})

    assert admin.post(approve, expect=409)["code"] == "version_conflict"
    assert admin.post(approve, {"version": 2})["memory"]["text"] == "Two."


def test_a_reviewers_edits_pass_no_rule_that_refuses_them(own_workspace):
    owner = own_workspace.key("owner")
    admin = own_workspace.key("admin")
    closed = {"name": "closed", "match": {"namespace": "health"}, "effect": "refuse"}
    owner.put("/policy", {"rules": [closed, {"name": "sure", "min_confidence": 0.5}]}, tier="workspace")
    approve = f"/reviews/{admin.store('Has asthma.', origin='external', expect=202)['review_id']}/approve"

    for edits in [{"namespace": "health"}, {"namespace": "policy"}, {"confidence": 0.1}]:
        admin.post(approve, edits, expect=403)

    assert (len(admin.all("/policy/decisions", effect="refuse")), admin.memories()) == (3, [])
    assert admin.post(approve, {"namespace": "policy", "origin": "admin"})["memory"]["status"] == "active"


def test_an_approved_move_takes_the_terms_of_where_it_arrives(team, agent, admin):
    brief = {"name": "brief", "match": {"namespace": "notes", "role": "agent"}, "retention_days": 1}
    admin.put("/policy", {"rules": [HOLD_CHANGES, brief]})
    held = agent.patch(f"/memories/{agent.store('Keeps bees.')['id']}", {"namespace": "notes"}, expect=202)
    approve = f"/reviews/{held['review_id']}/approve"

    team.key("admin", namespaces=["default"]).post(approve, expect=403)
    moved = admin.post(approve)["memory"]

    assert datetime.fromisoformat(moved["expires_at"]) - datetime.fromisoformat(moved["created_at"]) == timedelta(1)


def test_a_move_brings_no_personal_data_to_where_it_is_redacted(agent, admin):
    admin.put("/policy", {"rules": [{"name": "r", "match": {"namespace": "open"}, "personal_data": "redact"}]})
    text = "Write to ilka@example.org."
    approve = f"/reviews/{agent.store(text, user_id='u2', origin='external', expect=202)['review_id']}/approve"

    for call, path in [(agent.patch, f"/memories/{agent.store(text)['id']}"), (admin.post, approve)]:
        assert call(path, {"namespace": "open"}, expect=409)["code"] == "personal_data"
        call(path, {"namespace": "open", "text": text})

    assert texts(agent.memories()) == ["Write to [REDACTED:email]."] * 2


def test_edits_to_a_held_verification_are_a_correction(agent, admin):
    first = agent.store("Email.")
    _ = agent.store("Phone.", key="contact")
    admin.put("/policy", {"rules": [HOLD_CHANGES]})
    held = agent.post(f"/memories/{first['id']}/verify", expect=202)

    admin.post(f"/reviews/{held['review_id']}/approve", {"key": "contact"})

    assert texts(agent.memories()) == ["Phone."]


def test_approved_relations_are_tied_to_known_entities(agent, admin):
    agent.store("Knows Ana Petrova.", entities=[{"name": "Ana Petrova", "type": "person"}])
    held = agent.store("Ana rows.", origin="external", expect=202)

    admin.post(f"/reviews/{held['review_id']}/approve", {"entities": [{"name": "Ana", "type": "person"}]})

    assert [one["aliases"] for one in agent.all("/entities")] == [["Ana", "Ana Petrova"]]


def test_what_was_proposed_twice_holds_from_the_earlier_time(agent, admin):
    for month in ("06", "01"):
        held = agent.store("Keeps bees.", origin="external", timestamp=f"2024-{month}-10", expect=202)

    admin.post(f"/reviews/{held['review_id']}/approve")

    assert texts(agent.memories(as_of="2024-03-01")) == ["Keeps bees."]


def test_a_held_successor_does_not_replace_what_became_an_admins_meanwhile(agent, admin):
    admin.put("/policy", {"rules": [HOLD_CHANGES]})
    path = f"/memories/{agent.store('One.')['id']}"
    approve = f"/reviews/{agent.post(f'{path}/supersede', {'text': 'Two.'}, expect=202)['review_id']}/approve"
    admin.patch(path, {"origin": "admin"})

    assert admin.post(approve, expect=409)["code"] == "admin_memory"
    assert texts(agent.memories()) == ["One."]


def test_every_reply_counts_the_secrets_taken_out_of_a_reason(admin):
    told = {"reason": "Paid with " + "4242" * 4}
    counted = {"card_number": 1}
    path = f"/memories/{admin.store('A note.')['id']}"

    replies = [admin.post(f"{path}/verify", told), admin.delete(path, **told)]
    for decision in ("approve", "reject"):
        replies.append(
            admin.post(f"/reviews/{admin.store(decision, origin='external', expect=202)['review_id']}/{decision}", told)
        )
    replies.append(admin.delete("/memories", user_id="u1", **told))

    assert [reply["redactions"] for reply in replies] == [counted] * 5
