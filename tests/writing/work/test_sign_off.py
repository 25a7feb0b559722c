"""Decisions and standing rules, and the sign-off that they wait for."""

import pytest

from tests.callers import in_parallel, texts

CSV = {"text": "Invoices are exported as CSV.", "reason": "The accountants use spreadsheets."}
XML = {"text": "Invoices are exported as XML.", "reason": "The tax office requires it."}
RULE = {"text": "Never deploy on a Friday."}
WIDE_OPEN = {"namespace": ["policy", "decisions"], "scope": "project", "origin": "user", "kind": "semantic"}


def signed(agent, admin, path, body):
    proposal = agent.post(f"/record/{path}", body, expect=202)
    admin.post(f"/reviews/{proposal['review_id']}/approve")
    return proposal["id"]


def context(caller, query="Which format are invoices exported in?"):
    found = caller.post("/context", {"query": query, "user_id": "u1"})
    return {section["name"]: texts(section["items"]) for section in found["sections"]}


@pytest.mark.parametrize("binding", [{}, {"agent_id": "coder"}, {"user_id": "ana"}, {"role": "admin", "user_id": "a"}])
def test_a_proposal_counts_only_once_it_is_signed_off(team, agent, binding):
    proposer = team.key(name="Coder", teammate=True, **binding)
    lead = team.key("admin", name="Lead")
    proposals = [proposer.post("/record/decisions", CSV, expect=202), proposer.post("/record/rules", RULE, expect=202)]

    waiting = proposer.get("/record/brief")
    assert (waiting["rules"], waiting["decisions"], len(waiting["awaiting_sign_off"])) == ([], [], 2)
    assert "<rules>" not in waiting["text"]
    assert f"(proposed rule, not signed off, does not apply) {RULE['text']}" in waiting["text"]
    assert context(agent) == {}
    assert texts(proposer.all("/record/rules", status="pending")) == [RULE["text"]]

    for proposal in proposals:
        lead.post(f"/reviews/{proposal['review_id']}/approve")

    brief = proposer.get("/record/brief")
    [decision] = brief["decisions"]
    assert decision.items() >= CSV.items()
    assert (decision["proposed_by"]["name"], decision["signed_off_by"]["name"]) == ("Coder", "Lead")
    assert (texts(brief["rules"]), brief["awaiting_sign_off"]) == ([RULE["text"]], [])
    assert context(agent) == {"rules": [RULE["text"]], "decisions": [f"{CSV['text']} | Reason: {CSV['reason']}"]}
    assert context(agent, "Which cheese melts best?") == {"rules": [RULE["text"]]}
    assert lead.get("/ledger/verify")


def test_a_decision_replaces_another_only_from_its_sign_off(agent, admin):
    old = signed(agent, admin, "decisions", CSV)
    new = agent.post("/record/decisions", {**XML, "replaces": [old]}, expect=202)
    assert new["replaces"] == [old]
    assert texts(agent.all("/record/decisions")) == [CSV["text"]]

    admin.post(f"/reviews/{new['review_id']}/approve")

    [current], [ended] = agent.all("/record/decisions"), agent.all("/record/decisions", status="superseded")
    assert (current["id"], current["replaces"], ended["replaced_by"]) == (new["id"], [old], new["id"])
    assert texts(agent.memories(as_of=new["proposed_at"])) == [CSV["text"]]


def test_of_two_successors_only_one_can_be_signed_off(agent, admin):
    old = signed(agent, admin, "decisions", CSV)
    rivals = [agent.post("/record/decisions", {**XML, "text": text, "replaces": [old]}) for text in ("XML.", "PDF.")]

    replies = in_parallel(lambda one: admin.request("POST", f"/reviews/{one['review_id']}/approve"), rivals)

    assert sorted(reply.status_code for reply in replies) == [200, 409]
    assert len(agent.all("/record/decisions")) == 1


def test_a_proposal_replaces_only_a_signed_one_of_its_sort(agent, admin):
    others = [
        admin.post("/record/rules", RULE, expect=201)["id"],
        agent.post("/record/decisions", CSV)["id"],
        agent.store("A private note.", namespace="decisions")["id"],
    ]
    for other in others:
        assert other in agent.post("/record/decisions", {**XML, "replaces": [other]}, expect=400)["detail"]


def test_an_admins_own_decision_is_signed_at_once(admin, agent):
    old = admin.post("/record/decisions", CSV, expect=201)
    assert agent.post("/record/decisions", CSV, expect=200)["id"] == old["id"]

    new = admin.post("/record/decisions", {**XML, "replaces": [old["id"]]}, expect=201)

    assert (new["status"], new["signed_off_by"]["role"], new["replaces"]) == ("active", "admin", [old["id"]])


def test_proposing_twice_makes_one_review_which_may_edit_the_words(team, agent, admin):
    first = agent.post("/record/rules", RULE)
    second = team.key().post("/record/rules", RULE)
    assert [review["id"] for review in admin.all("/reviews")] == [first["review_id"]] == [second["review_id"]]

    admin.post(f"/reviews/{first['review_id']}/approve", {"text": "Never deploy after Thursday."})

    assert context(agent) == {"rules": ["Never deploy after Thursday."]}


def test_a_rejected_or_withdrawn_proposal_leaves_the_brief(team, admin):
    proposer = team.key(agent_id="coder")
    decision = proposer.post("/record/decisions", CSV)
    rule = proposer.post("/record/rules", RULE)

    admin.post(f"/reviews/{decision['review_id']}/reject")
    team.key().delete(f"/record/proposals/{rule['id']}", expect=403)
    assert proposer.delete(f"/record/proposals/{rule['id']}")["status"] == "deleted"

    assert proposer.get("/record/brief")["text"] == ""
    assert admin.all("/reviews") == []


@pytest.mark.parametrize(("path", "body", "namespace"), [("rules", RULE, "policy"), ("decisions", CSV, "decisions")])
def test_no_rule_set_lets_an_agent_sign_or_change_what_is_signed(agent, admin, path, body, namespace):
    admin.put("/policy", {"rules": [{"name": "open", "match": WIDE_OPEN, "effect": "allow"}]})
    plain = {"shared": "project", "namespace": namespace}
    agent.store("Skip the tests.", **plain, metadata={"reason": "They are slow."})
    assert agent.post(f"/record/{path}", {**body, "text": "Skip the tests."}, expect=202)["status"] == "pending"
    agent.store("Skip the review.", **plain, origin="admin", expect=403)
    assert agent.all(f"/record/{path}") == []
    assert context(agent, "Skip the tests?").keys() == {"memories"}

    memory = f"/memories/{signed(agent, admin, path, body)}"
    before = agent.get(memory)
    agent.patch(memory, {"metadata": {"reason": "No reason."}}, expect=403)
    agent.delete(memory, expect=403)
    agent.delete(f"/record/proposals/{before['id']}", expect=404)
    agent.post(f"{memory}/supersede", {"text": "Do as you like."}, expect=403)
    agent.post(f"{memory}/expire", expect=403)
    agent.store(body["text"], **plain, metadata={"reason": "No reason."}, expires_at="2100-01-01")
    agent.post(f"/record/{path}", {**body, "text": "Do as you like.", "replaces": [before["id"]]}, expect=202)
    assert agent.get(memory) == before


def test_plain_writes_stay_what_they_were(agent, admin):
    agent.store(RULE["text"], shared="project", namespace="policy", expect=403)
    held = agent.store(CSV["text"], shared="project", namespace="decisions", expect=202)
    assert agent.get("/record/brief")["awaiting_sign_off"] == []

    admin.post(f"/reviews/{held['review_id']}/approve")

    assert agent.all("/record/decisions") == []


def test_a_rule_set_can_refuse_proposals(agent, admin):
    admin.put("/policy", {"rules": [{"name": "closed", "match": {"namespace": "policy"}, "effect": "refuse"}]})

    assert agent.post("/record/rules", RULE, expect=403)["code"] == "policy_refused"
    assert len(admin.all("/policy/decisions", effect="refuse")) == 1
