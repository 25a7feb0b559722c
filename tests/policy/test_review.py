"""Held writes, and what reviewers do with them."""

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
    assert (agent.memories(status="all"), admin.get(path)["note"]) == ([], "No.")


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
