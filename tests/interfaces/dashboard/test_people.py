"""The pages about end users, and about their privacy requests."""

import json
from io import BytesIO
from uuid import uuid4

from tests.interfaces.dashboard.visitors import Visitor, text_of


def rows(page):
    return [[text_of(cell) for cell in row.select("td")] for row in page.select("tbody tr")]


def follow(visitor, link):
    return visitor.client.get(link["href"]).getvalue()


def test_whoever_has_a_record_is_listed_once_and_can_be_searched_and_paged(owner, agent, outsider):
    agent.store("Takes tea.", user_id="ana")
    agent.store("Takes milk.", user_id="ana", agent_id="cook")
    agent.say("Hello.", user_id="bo")
    agent.put("/documents/cv", {"text": "A baker.", "user_id": "dana"}, wait=30)
    agent.store("Be brief.", agent_id="cook")
    outsider.store("Takes tea.", user_id="hana")

    listed = [row[:4] for row in rows(owner.open("people"))]

    assert listed == [["ana", "2", "0", "0"], ["bo", "0", "1", "0"], ["dana", "0", "0", "1"]]
    assert owner.open("people", q="AN", limit=1).select_one("[rel=next]")["href"].endswith("cursor=ana")
    assert [row[0] for row in rows(owner.open("people", q="AN", cursor="ana"))] == ["dana"]
    assert rows(owner.open("people", q="%")) == []
    assert b"A baker." in follow(owner, owner.open("person_documents", user_id="dana").select_one(".main a"))


def test_the_profile_has_what_holds_and_the_timeline_also_what_it_replaced(owner, agent):
    for town, said in (("Ghent", "2024-01-01"), ("Porto", "2025-02-03")):
        relation = {"subject": "user", "predicate": "lives_in", "object": town}
        agent.store(f"Lives in {town}.", relations=[relation], timestamp=said)
    agent.store("Lives in Cork.", user_id="u2")

    assert [text_of(one) for one in owner.open("person", user_id="u1").select(".traits")] == [
        "Who they are Lives in Porto. 3 Feb 2025"
    ]
    assert [text_of(one) for one in owner.open("person_timeline", user_id="u1").select(".happenings")] == [
        "3 Feb 2025 Lives in Porto.",
        "1 Jan 2024 Lives in Ghent. superseded True until 3 Feb 2025",
    ]
    assert len(rows(owner.open("person_memories", user_id="u1"))) == 2


def test_a_conversation_shows_its_messages_with_tools_calls_and_results(owner, agent):
    call = {"role": "assistant", "tool_calls": [{"id": "c", "function": {"name": "weather", "arguments": "{}"}}]}
    agent.say("Is it wet?", call, {"role": "tool", "tool_call_id": "c", "content": "Rain"}, conversation_id="a/b")

    listed = owner.open("person_conversations", user_id="u1")
    page = owner.open("person_conversation", listed.select_one(".main a")["href"].rpartition("/")[2])

    assert rows(listed)[0][:3] == ["Is it wet? a/b", "user u1", "3"]
    assert [text_of(part) for part in page.select(".turn > :not(small)")] == [
        "Is it wet?",
        "Called weather {}",
        "A tool's result Rain",
    ]
    owner.open("person_conversation", 10**30, expect=404)


def test_an_export_holds_only_that_person(owner, agent):
    agent.store("Takes tea.")
    agent.store("Takes coffee.", user_id="u2")

    page = owner.send("export_person", user_id="u1", format="csv")

    file = follow(owner, page.select_one("a[href$='/file']"))
    assert b"Takes tea." in file
    assert b"coffee" not in file
    assert not owner.open("person_privacy", user_id="u2").select("a[href$='/file']")


def test_work_that_is_under_way_shows_its_progress(owner, paused):
    assert owner.send("export_person", user_id="u1", format="archive").select(".progress")
    assert owner.send("erase_person", user_id="u1", confirmed="u1").select(".progress")
    owner.open("download_receipt", paused[-1], expect=409)


def test_erasing_takes_the_typed_id_and_ends_in_a_receipt_that_can_be_checked(owner, agent):
    agent.store("Takes tea.")
    agent.store("Takes coffee.", user_id="u2")
    owner.send("erase_person", user_id="u1", confirmed="yes", expect=400)
    assert len(agent.memories()) == 2

    page = owner.send("erase_person", user_id="u1", confirmed="u1")

    assert ["Memories", "1"] in rows(page)
    assert "signature of its receipt is valid" in text_of(page)
    assert [row[0] for row in rows(owner.open("people"))] == ["u2"]
    assert [len(rows(owner.open("person_privacy", user_id=one))) for one in ("u1", "u2")] == [1, 0]
    saved = follow(owner, page.select_one("a[href$='/receipt']"))
    altered = json.dumps(json.loads(saved) | {"counts": {}}).encode()
    assert "genuine" in text_of(owner.send("check_receipt", receipt=BytesIO(saved)))
    assert "altered" in text_of(owner.send("check_receipt", receipt=BytesIO(altered), expect=400))


def test_odd_input_is_explained_and_a_viewer_is_offered_no_erasure(team, owner):
    assert "user_id" in text_of(owner.open("person", expect=400))
    assert "not a receipt" in text_of(owner.send("check_receipt", receipt=BytesIO(b"\xff["), expect=400))
    owner.send("check_receipt", expect=400)
    owner.open("erasure", uuid4(), expect=404)
    assert owner.send("erase_person", user_id="two\nlines").select_one("label code").text == "erase"
    assert "Export or erase" not in text_of(Visitor(team, "viewer").open("person", user_id="nobody"))
