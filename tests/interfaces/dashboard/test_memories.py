"""Finding memories in the dashboard, and changing them there."""

from uuid import uuid4

import pytest

from tests.callers import texts
from tests.interfaces.dashboard.visitors import Visitor, fields_of, text_of


def listed(visitor, **query):
    return [link.text for link in visitor.open("memories", **query).select(".memories .main > a")]


def correct(visitor, memory, *, expect=200, **altered):
    form = visitor.open("memory_correction", memory["id"]).main.form
    return visitor.send("correct_memory", memory["id"], expect=expect, **fields_of(form) | altered)


def test_the_list_is_narrowed_by_words_scope_kind_status_origin_and_time(owner, agent, outsider):
    email = "Prefers e-mail."
    phone = "Prefers the phone."
    flew = "Flew to Zürich."
    agent.store(email, key="contact", timestamp="2025-01-10")
    agent.store(phone, key="contact", timestamp="2025-06-10T23:30:00Z")
    flight = agent.store(flew, user_id="u2", kind="episodic", origin="model", timestamp="2025-07-01")
    agent.delete(f"/memories/{agent.store('Keeps bees.')['id']}")
    outsider.store("Prefers the post.")

    for query, expected in [
        ({}, [flew, phone]),
        ({"q": "preferring"}, [phone]),
        ({"q": "zur fle"}, [flew]),
        ({"q": "the"}, [phone]),
        ({"q": "phone zurich"}, []),
        ({"q": "'\\ & :* %"}, []),
        ({"q": flight["id"]}, [flew]),
        ({"q": "bees", "status": "all"}, []),
        ({"q": "bees", "status": "deleted"}, ["Keeps bees."]),
        ({"user_id": "u1", "status": "all"}, [phone, email]),
        ({"kind": "episodic"}, [flew]),
        ({"origin": "user"}, [phone]),
        ({"status": "superseded"}, [email]),
        ({"status": "conflicted"}, []),
        ({"since": "2025-06-10", "until": "2025-06-10"}, [phone]),
        ({"since": "0001-01-01", "until": "9999-12-31"}, [flew, phone]),
        ({"as_of": "2025-03-01"}, [email]),
    ]:
        assert listed(owner, **query) == expected, query


def test_pages_run_through_the_projects_memories_and_the_workspaces_in_one_order(own_workspace):
    key = own_workspace.key("owner")
    viewer = Visitor(own_workspace, "viewer")
    for day in range(1, 6):
        key.store(f"Note {day}", timestamp=f"2025-01-0{day}", shared="workspace" if day == 2 else "project")

    seen = []
    cursor = ""
    for _ in range(3):
        page = viewer.open("memories", limit=2, cursor=cursor)
        seen += [link.text for link in page.select(".main > a")]
        cursor = (link := page.select_one("[rel=next]")) and link["href"].rpartition("cursor=")[2]

    assert (seen, cursor) == ([f"Note {day}" for day in range(5, 0, -1)], None)
    assert not page.select("[name=ids], [name=act]")


@pytest.mark.parametrize(
    "query", [{"as_of": "soon"}, {"since": "2025-02-01", "until": "2025-01-01"}, {"q": "x" * 201}, {"cursor": "odd"}]
)
def test_a_bad_filter_is_named(owner, query):
    assert f"{next(iter(query))}:" in text_of(owner.open("memories", expect=400, **query).main)


def test_several_lines_become_several_memories_and_a_secret_is_reported(owner, agent):
    lines = "Takes tea.\r\n\r\nThe password is hunter2Xq9!z\r\nTakes tea."

    page = owner.send("add_memories", text=lines, by_line="on", user_id="u1")

    assert "2 added, 1 known already. Redacted:" in text_of(page)
    assert len(agent.memories()) == 2
    assert "Either name a user" in text_of(owner.send("add_memories", text=lines, expect=400))


def test_a_held_write_says_that_it_awaits_review(team, owner):
    page = Visitor(team, "member").send("add_memories", text="Refunds take a week.", shared="project")

    assert "awaits review" in text_of(page.select_one(".notice.warning"))
    [held] = team.key().memories(status="pending")
    assert owner.open("memory", held["id"]).find("a", string="Review it")


def test_a_correction_changes_only_what_was_altered(owner, agent):
    fields = {"value": {"cups": 2}, "timestamp": "2025-06-10T23:30:00-05:00", "expires_at": "2999-01-01T12:00:00Z"}
    memory = agent.store("\nTakes tea,\r\nnot coffee.", key="drink", confidence=0.75, **fields)

    assert "Nothing is different" in text_of(correct(owner, memory, expect=400))
    assert "value:" in text_of(correct(owner, memory, value="{", expect=400))
    correct(owner, memory, value='{"cups": 3}', reason="Miscounted.")

    entry = agent.all(f"/memories/{memory['id']}/history")[-1]
    assert (set(entry["changed"]) - {"last_verified_at"}, entry["memory"]["value"]) == ({"value"}, {"cups": 3})
    assert "version 2, not 1" in text_of(correct(owner, memory, text="Takes milk.", version=1, expect=409))


def test_a_procedure_is_corrected_by_its_steps(owner, agent):
    memory = agent.store(None, procedure={"triggers": ["A delay"], "steps": ["Apologise."]})

    correct(owner, memory, steps="Apologise.\r\nRebook.")

    assert texts(agent.memories()) == ["When: A delay\n1. Apologise.\n2. Rebook."]


def test_superseding_opens_the_successor_and_keeps_the_past(owner, agent):
    old = agent.store("Lives in Ghent.", timestamp="2025-01-10")

    page = owner.send("supersede_memory", old["id"], text="Lives in Cork.", timestamp="2025-06-10", version=1)

    assert page.h1.text == "Lives in Cork."
    assert (listed(owner), listed(owner, as_of="2025-03-01")) == (["Lives in Cork."], ["Lives in Ghent."])


def test_a_bulk_change_does_what_it_may_and_lists_each_refusal(team, agent, admin):
    member = Visitor(team, "member")
    missing = str(uuid4())
    own = agent.store("Takes tea.")["id"]
    protected = admin.store("Is a VIP.", origin="admin")["id"]

    page = member.send("change_memories", ids=[protected, own, missing], act="delete", confirmed="yes")

    assert "1 deleted, 2 refused." in text_of(page)
    first, second = map(text_of, page.select(".refusals li"))
    assert first.startswith("Is a VIP. Policy refuses")
    assert second == f"{missing} There is no such memory."
    assert "1 restored." in text_of(member.send("change_memories", ids=[own, own], act="restore"))
    assert "1 verified." in text_of(member.send("change_memories", ids=[own], act="verify"))
    assert member.send("change_memories", ids=[own], act="correct").select_one("[name=confidence]")
    assert "1 corrected." in text_of(member.send("change_memories", ids=[own], act="correct", confidence="0.5"))
    assert agent.get(f"/memories/{own}")["confidence"] == 0.5
    assert "Tick at least one" in text_of(member.send("change_memories", act="verify", expect=400))
