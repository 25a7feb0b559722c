import pytest

from tests.callers import texts
from tests.interfaces.dashboard.visitors import Visitor, fields_of, text_of


def hold(admin, *actions):
    admin.put("/policy", {"rules": [{"name": "careful", "match": {"action": list(actions)}, "effect": "hold"}]})


def test_a_held_memory_stands_beside_the_one_that_it_would_replace_until_it_is_approved(owner, admin, team):
    admin.store("Lives in Oslo.", key="city")
    hold(admin, "create")
    held = team.key(name="bot").store("Lives in Bergen.", key="city", reason="She moved.", expect=202)["review_id"]
    admin.put("/policy", {"rules": []})

    page = owner.open("review", held)

    assert "Lives in Bergen." in text_of(owner.open("reviews").table)
    assert (page.find("del").text, page.ins.text) == ("Oslo", "Bergen")
    for words in ("When action is create: hold.", "Key bot, as agent", "She moved."):
        assert words in text_of(page.main)
    assert "Nothing is waiting" in text_of(owner.send("approve_review", held, **fields_of(page.main.form)))
    assert texts(admin.memories()) == ["Lives in Bergen."]
    decided = owner.open("review", held)
    assert (decided.find("del").text, decided.main.form) == ("Oslo", None)
    assert owner.person.email in text_of(decided.main)
    assert "already approved" in text_of(owner.send("approve_review", held, version=1, expect=409))


def test_only_what_the_reviewer_changed_is_an_edit(owner, agent):
    first, second = (
        agent.store(text, origin="external", key=text[:4], expect=202) for text in ("One.\r\nTwo.", "Tea.")
    )

    def amend(held, **edits):
        offered = fields_of(owner.open("review_editor", held["review_id"]).main.form)
        return text_of(owner.send("amend_review", held["review_id"], **offered | edits))

    assert "your edits" not in amend(first)
    assert "your edits" in amend(second, text="Takes coffee.", key="", origin="user")
    after = agent.get(f"/memories/{second['id']}")
    assert (after["text"], after["key"], after["origin"], after["status"]) == ("Takes coffee.", None, "user", "active")


@pytest.mark.parametrize(("ticked", "value"), [({}, None), ({"keep": "on"}, 5000)])
def test_an_edited_text_keeps_the_proposed_value_only_if_the_reviewer_says_so(owner, agent, ticked, value):
    held = agent.store("Credit limit is 5000 euros.", value=5000, origin="external", expect=202)
    form = owner.open("review_editor", held["review_id"]).main.form

    owner.send("amend_review", held["review_id"], **fields_of(form) | {"text": "Has a credit limit."} | ticked)

    assert "5000" in text_of(form.dl)
    assert agent.get(f"/memories/{held['id']}")["value"] == value


def test_the_reviewer_is_warned_of_a_memory_that_would_lose_to_its_rival(owner, agent):
    agent.store("Lives in Oslo.", key="city")
    weak, alone = (agent.store("Lives on Mars.", key=key, origin="external", expect=202) for key in ("city", "home"))

    assert "does not hold" in text_of(owner.open("review", weak["review_id"]))
    assert "does not hold" not in text_of(owner.open("review", alone["review_id"]))


def test_a_rejected_memory_stays_on_record_with_the_reason(owner, agent):
    held = agent.store("Refunds are endless.", origin="external", expect=202)["review_id"]

    owner.send("reject_review", held, reason="Not so.", confirmed="yes")

    assert "Refunds are endless." in text_of(owner.open("reviews", status="rejected").table)
    assert "“Not so.”" in text_of(owner.open("review", held))
    assert agent.memories(status="all") == []


def test_a_change_is_approved_only_for_the_memory_as_the_reviewer_saw_it(owner, admin, agent):
    path = f"/memories/{agent.store('Has a cat.')['id']}"
    hold(admin, "update")
    held = agent.patch(path, {"text": "Has a dog.", "metadata": {"sure": True}})["review_id"]
    seen = owner.open("review", held)
    admin.put("/policy", {"rules": []})
    agent.patch(path, {"text": "Has a fish."})

    owner.send("approve_review", held, **fields_of(seen.main.form), expect=409)

    again = owner.open("review", held)
    assert [mark.text for mark in again("mark")] == ['{"sure": true}']
    assert "has changed since" in text_of(again)
    owner.send("approve_review", held, **fields_of(again.main.form))
    assert agent.get(path)["text"] == "Has a dog."
    assert owner.open("review", held).ins.text == "dog"


def test_a_deletion_asks_first_and_its_words_return_only_to_judge_restoring_them(owner, admin, agent):
    path = f"/memories/{agent.store('Has a cat.')['id']}"
    hold(admin, "delete", "update")
    agent.delete(path)
    [deletion] = admin.all("/reviews")

    assert owner.send("approve_review", deletion["id"], version=1).select_one("[name=confirmed]")
    owner.send("approve_review", deletion["id"], version=1, confirmed="yes")

    assert "cat" not in text_of(owner.open("review", deletion["id"]).main)
    assert "cat" not in text_of(owner.open("reviews", status="approved").table)
    restoring = agent.post(f"{path}/restore", {})["review_id"]
    page = owner.open("review", restoring)
    assert (page.h1.text, page.select_one(".statement").text) == ("Restoring", "Has a cat.")
    owner.send("approve_review", restoring, **fields_of(page.main.form))
    assert texts(agent.memories()) == ["Has a cat."]


def test_a_held_extraction_quotes_its_message(owner, admin, agent):
    hold(admin, "create")
    agent.say("I live in Lisbon.")

    page = owner.open("review", admin.all("/reviews")[0]["id"])

    assert "I live in Lisbon." in text_of(page.blockquote)


def test_a_conflict_is_listed_once_and_a_stale_page_cannot_delete_the_side_that_was_kept(owner, agent):
    tea, coffee = (agent.store(text, key="drink", timestamp="2025-01-01")["id"] for text in ("Tea.", "Coffee."))
    other = agent.store("Has a cat.")["id"]
    assert [one.text for one in owner.open("review_conflicts").select(".statement")] == ["Tea.", "Coffee."]

    owner.send("settle_conflict", tea, rivals=other, confirmed="yes", expect=409)
    assert "No conflicts" in text_of(owner.send("settle_conflict", tea, rivals=coffee, confirmed="yes"))
    owner.send("settle_conflict", coffee, rivals=tea, confirmed="yes", expect=404)

    assert texts(agent.memories()) == ["Has a cat.", "Tea."]


def test_an_admin_is_offered_no_decision_on_what_the_workspace_shares(own_workspace):
    held = own_workspace.key("owner").store("Be kind.", shared="workspace", origin="external", expect=202)

    page = Visitor(own_workspace, "admin").open("review", held["review_id"])

    assert page.main.form is None
    assert "External memories wait for review." in text_of(page)


@pytest.mark.parametrize("query", [{"status": "x"}, {"cursor": "x"}, {"user_id": "u", "shared": "project"}])
def test_an_odd_query_is_refused(owner, query):
    assert owner.open("reviews", **query, expect=400).select_one(".notice")
