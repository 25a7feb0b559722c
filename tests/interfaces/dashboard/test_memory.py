"""The page of one memory."""

import pytest

from tests.interfaces.dashboard.visitors import HOSTILE, Visitor, text_of


def followed(visitor, page, label):
    [link] = [one for one in page.select("main a") if label in one.text]
    return visitor.client.get(link["href"])


def test_the_sentence_that_it_came_from_is_marked_in_its_message(team, owner, agent):
    agent.say("Hello again! I live in Lisbon. Can you find a flight?", conversation_id=HOSTILE, run_id="r", user_id="u")
    [memory] = agent.memories()

    page = owner.open("memory", memory["id"])

    assert page.select_one(".quote mark").text == "I live in Lisbon."
    assert page.select_one(".quote blockquote").text == "Hello again! I live in Lisbon. Can you find a flight?"
    for label in ("Undo this conversation", "Undo the operation", "Lisbon in the graph"):
        assert "Lisbon" in followed(owner, page, label).text, label
    assert "Undo" not in text_of(Visitor(team, "member").open("memory", memory["id"]).main)


def test_the_cited_passage_is_marked_in_its_document(owner, agent):
    text = "# Refunds\n\nRefunds reach the customer within seven days. Vouchers are valid for one whole year."
    agent.put("/documents/terms", {"user_id": "u1", "text": text}, wait=30)
    agent.post("/document-proposals/terms", {"user_id": "u1"}, wait=30)
    [memory] = [one for one in agent.memories(status="pending") if "Vouchers" in one["text"]]

    page = owner.open("memory", memory["id"])

    assert page.select_one(".quote mark").text == "Vouchers are valid for one whole year."
    assert followed(owner, page, "terms").status_code == 200


def test_versions_are_shown_as_differences_even_across_pages(owner, agent):
    memory = agent.store("Lives in Ghent.")
    agent.patch(f"/memories/{memory['id']}", {"text": "Lives in Cork.", "confidence": 0.5, "reason": "Misheard."})

    [step] = owner.open("memory", memory["id"], limit=1).select(".history > li")

    assert [tag.text for tag in step.select(".wording :is(del, ins)")] == ["Ghent", "Cork"]
    assert "Confidence" in step.text
    assert "Misheard." in step.text


def test_the_picture_runs_from_what_it_superseded_to_what_superseded_it_but_leaves_out_the_deleted(owner, agent):
    ways = {"post": "2024-01-10", "e-mail": "2025-01-10", "phone": "2025-06-10"}
    post, email, phone = (agent.store(f"By {way}.", key="contact", timestamp=at)["id"] for way, at in ways.items())

    page = owner.open("memory", email, as_of="2025-03-01")

    assert [row.p.text for row in page.select(".validity li")] == ["By post.", "By e-mail.", "By phone."]
    bars = [[float(bar[name][:-1]) for name in ("x", "width")] for bar in page.select(".validity .ahead")]
    assert [x + width for x, width in bars] == pytest.approx([bars[1][0], bars[2][0], 100], abs=0.02)
    assert "this memory held." in text_of(page)
    assert "did not hold" in text_of(owner.open("memory", email, as_of="2025-01-09"))

    agent.post("/memories/batch/delete", {"ids": [post, phone]})

    assert [row.p.text for row in owner.open("memory", email).select(".validity li")] == ["By e-mail."]


def test_a_deleted_memory_shows_its_history_and_not_its_sources(owner, agent):
    agent.say("I live in Lisbon. Is it raining there?")
    [memory] = agent.memories()

    page = owner.send("delete_memory", memory["id"], confirmed="yes")

    assert "raining" not in page.text
    assert [step.strong.text for step in page.select(".history > li")] == ["Deleted", "Created"]
    assert "raining" in owner.send("restore_memory", memory["id"]).text


def test_the_earliest_and_latest_times_can_be_drawn(owner, agent):
    memory = agent.store("Is old.", timestamp="1000-01-01T00:00:00+15:00", expires_at="8999-12-31T23:59:00-15:00")

    ticks = owner.open("memory", memory["id"], as_of="8999-12-31").select(".scale svg text")

    assert [tick.text for tick in ticks] == ["2000", "4000", "6000", "8000"]
