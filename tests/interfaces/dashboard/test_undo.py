import pytest

from tests.callers import texts
from tests.interfaces.dashboard.visitors import HOSTILE, fields_of, text_of


def start(visitor, preview, **options):
    return visitor.send("start_undo", **fields_of(preview.select_one("form.perilous")), confirmed="yes", **options)


def test_a_keys_writes_are_previewed_undone_and_brought_back(owner, team, agent):
    agent.store("Lives in Oslo.", key="city")
    leaked = team.key(name="leaked")
    leaked.store("Lives on Mars.", key="city")

    preview = owner.open("undo", key_id=leaked.actor.key_id)

    rows = [text_of(row) for row in preview.tbody("tr")]
    assert "Lives in Oslo." in rows[0]
    assert rows[0].endswith("restored Becomes active.")
    assert rows[1] == "Lives on Mars. active user u1 removed"
    assert owner.open("undo", key_id=leaked.actor.key_id, limit=1).select_one("[rel=next]")["href"].endswith("offset=1")
    outcome = start(owner, preview)
    assert "Memories removed 1 Memories restored 1" in text_of(outcome)
    assert texts(agent.memories()) == ["Lives in Oslo."]
    assert "Nothing to undo" in text_of(owner.open("undo", key_id=leaked.actor.key_id))
    start(owner, owner.open("undo", operation_id=outcome.select_one(".card a")["href"].rpartition("=")[2]))
    assert texts(agent.memories()) == ["Lives on Mars."]


def test_an_undo_does_no_more_than_its_preview_showed(owner, agent):
    agent.store("Step one is done.", run_id="r1")
    preview = owner.open("undo", run_id="r1")
    agent.store("Step two is done.", run_id="r1")

    assert "changed since that preview" in text_of(start(owner, preview, expect=409))
    assert "Nothing to undo" in text_of(owner.open("undo", run_id="r1", until="2020-01-01T00:00"))
    assert len(agent.memories()) == 2


def test_every_sort_of_source_is_offered_with_a_link_to_its_preview(owner, agent):
    agent.say("I live in Lisbon.", conversation_id=HOSTILE, user_id=HOSTILE, run_id="r1")
    agent.put("/documents/notes", {"text": "Refunds take a week.", "title": HOSTILE, "user_id": HOSTILE}, wait=30)
    agent.post("/runs", {"run_id": HOSTILE, "agent_id": "bot", "goal": HOSTILE})

    for sort in ("operation", "conversation", "document", "run", "key"):
        page = owner.open("undo", among=sort)
        preview = owner.client.get(page.tbody.a["href"])

        assert page.main.script is None
        assert f"Undo this {sort}" in preview.text
        assert "Undo all of this" in preview.text


def test_operations_that_write_no_memories_are_not_offered(owner, agent, paused):
    agent.post("/messages", {"user_id": "u1", "messages": [{"role": "user", "content": "Hello."}]}, expect=202)
    owner.send("take_snapshot", name="now")

    assert [link.text for link in owner.open("undo").select("td.main a")] == ["Messages"]


def test_an_undo_that_has_not_ended_shows_its_progress(owner, agent, paused):
    agent.store("Step one is done.", run_id="r1")

    assert "Waiting for a worker" in text_of(start(owner, owner.open("undo", run_id="r1")))


@pytest.mark.parametrize(
    ("query", "problem"),
    [
        ({"run_id": "r9"}, "There is no such run."),
        ({"key_id": "r9"}, "key_id: Input should be a valid UUID"),
        ({"conversation_id": "r9"}, "Name at least one of"),
        ({"run_id": "r9", "since": "2025-02-01", "until": "2025-01-01"}, "since must be before until"),
    ],
)
def test_a_wrong_source_stays_in_the_form_with_the_cause(owner, query, problem):
    page = owner.open("undo", **query)

    assert page.select_one("main .notice.error:not([hidden])").text.startswith(problem)
    assert page.main.input["value"] == "r9"
