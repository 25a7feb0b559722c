"""Adding, reading and changing memories over Mem0's protocol."""

import json

import pytest

from keepwell.recall.search import gathering
from tests.interfaces.mem0.calling import Mem0, texts

ANA = {"user_id": "ana"}
CORK = "I live in Cork."
GHENT = "I moved to Ghent."


def test_a_stored_message_is_the_same_memory_over_rest(mem0):
    options = {"metadata": {"a": 1}, "timestamp": 1700000000, "expiration_date": "2090-05-01"}
    ids = {"user_id": "ana", "agent_id": "chef", "app_id": "shop", "run_id": "r1"}
    said = [{"role": "system", "content": "Be brief."}, "Likes tea.", {"role": "assistant", "content": "Noted: tea."}]
    reply = mem0.add(*said, infer=False, filters=ids, **options)

    first, second = reply["results"]
    assert (first["event"], first["data"]) == ("ADD", {"memory": "Likes tea."})
    assert "Left out" in reply["message"]
    expected = ids | {"session_id": "r1", "metadata": {"a": 1}, "expiration_date": "2090-05-01"}
    assert mem0.get(first["id"]).items() >= (expected | {"created_at": "2023-11-14T22:13:20+00:00"}).items()
    assert mem0.rest.get(f"/memories/{first['id']}")["metadata"] == {"a": 1, "app_id": "shop"}
    assert mem0.rest.get(f"/memories/{second['id']}")["origin"] == "model"
    event = mem0.call("GET", f"/v1/event/{reply['event_id']}/")
    assert (event["status"], texts(event["results"])) == ("SUCCEEDED", ["Likes tea.", "Noted: tea."])


def test_an_extracted_fact_keeps_its_options_its_run_and_its_input(mem0):
    options = {"metadata": {"a": 1}, "timestamp": 1700000000, "expiration_date": "2090-05-01", "app_id": "shop"}
    [added] = mem0.infer(CORK, run_id="r1", **ANA, **options)["results"]

    [found] = mem0.all({"run_id": "r1", "app_id": "shop"})
    assert (found["id"], found["run_id"], found["metadata"]) == (added["id"], "r1", {"a": 1})
    assert (found["created_at"][:10], found["expiration_date"]) == ("2023-11-14", "2090-05-01")
    assert mem0.all({"run_id": "r2"}) == []
    assert [one["id"] for one in mem0.rest.search("Where do I live?", **ANA)] == [added["id"]]
    assert mem0.call("GET", f"/v1/memories/{added['id']}/history/")[0]["input"] == [{"role": "user", "content": CORK}]


def test_events_are_pending_until_the_worker_runs_and_are_listed_newest_first(mem0, paused):
    ids = [mem0.add(CORK, **ANA)["event_id"] for _ in range(3)]
    mem0.rest.post(f"/operations/{ids[2]}/cancel")

    page = mem0.call("GET", "/v1/events/", page_size=2)
    assert [(one["id"], one["status"]) for one in page["results"]] == [(ids[2], "FAILED"), (ids[1], "PENDING")]
    assert (page["count"], page["previous"], "page=2" in page["next"]) == (3, None, True)


def test_superseded_and_expired_memories_come_only_when_asked_for(mem0):
    [cork] = mem0.infer(CORK, timestamp="2023-01-01", **ANA)["results"]
    ghent, ended = mem0.infer(GHENT, timestamp="2024-01-01", **ANA)["results"]
    voucher = mem0.store("Has a voucher.", timestamp="2024-01-01", expiration_date="2024-02-01", **ANA)
    assert (ended["event"], ended["id"]) == ("DELETE", cork["id"])

    for read in (mem0.all, lambda *given, **options: mem0.search("Where do I live?", *given, threshold=0, **options)):

        def states(read=read, **options):
            return {one["id"]: one["lifecycle_state"] for one in read(ANA, **options)}

        assert states() == {ghent["id"]: "active"}
        assert states(latest_only=False) == {ghent["id"]: "active", cork["id"]: "superseded"}
        assert states(show_expired=True) == {ghent["id"]: "active", voucher: "expired"}
        assert states(as_of="2023-06-01") == {cork["id"]: "active"}
        assert voucher in states(as_of="2024-02-01T23:00:00Z")
        assert states(known_at="2024-06-01") == {}
    assert mem0.call("DELETE", f"/v1/memories/{ghent['id']}/", delete_linked="true")["cascade_count"] == 1
    mem0.get(cork["id"], expect=404)


def test_two_apps_never_merge_or_retire_each_others_memories(mem0, admin):
    for app, rival in (("shop", CORK), ("bank", GHENT)):
        mem0.store("Likes tea.", app_id=app, **ANA)
        mem0.infer("I am vegetarian.", "I really love hiking in the mountains.", rival, app_id=app, **ANA)
    before = mem0.all(ANA)
    assert admin.post("/consolidations", ANA, wait=30)["status"] == "succeeded"

    assert [one for one in mem0.all(ANA) if not one["synthesized"]] == before
    shop, bank = (texts(mem0.all({"app_id": app})) for app in ("shop", "bank"))
    assert (len(shop), len(bank), len(set(shop) & set(bank))) == (4, 4, 3)
    assert mem0.add("Likes tea.", infer=False, app_id="shop", **ANA)["results"][0]["event"] == "NONE"


def test_an_app_alone_is_a_scope_and_no_metadata_drops_or_forges_it(mem0):
    memory_id = mem0.store("Opens at nine.", app_id="shop", metadata={"a": 1})
    path = f"/v1/memories/{memory_id}/"

    changed = mem0.call("PUT", path, {"metadata": {"b": 2}})
    assert (changed["app_id"], changed["agent_id"], changed["metadata"]) == ("shop", None, {"b": 2})
    assert texts(mem0.search("When does it open?", {"app_id": "shop"})) == ["Opens at nine."]
    assert mem0.all({"agent_id": "*"}) == []
    forged = {"metadata": {"app_id": "bank"}}
    for refusal in (
        mem0.call("PUT", path, forged, expect=400),
        mem0.call("PUT", "/v1/batch/", {"memories": [{"memory_id": memory_id, **forged}]}, expect=400),
        mem0.add("Hello", expect=400, **ANA, **forged),
        mem0.add({"role": "user", "content": "Hello", **forged}, expect=400, **ANA),
    ):
        assert "metadata.app_id: is reserved" in refusal["detail"]


def test_imported_memories_keep_their_apps_and_categories(mem0, admin):
    rows = [{"id": app, "memory": "Likes jazz.", "app_id": app, "categories": ["music"], **ANA} for app in "ab"]
    assert admin.post("/imports", json.dumps({"results": rows}).encode(), wait=30)["result"]["created"] == 2

    [found] = mem0.all({"app_id": "b", "categories": {"in": ["music"]}})
    assert (found["categories"], found["metadata"]["mem0_id"]) == (["music"], "b")


def test_history_tells_each_change_and_leaves_out_repeats(mem0):
    memory_id = mem0.store("Likes tea.", expiration_date="2090-01-01", **ANA)
    mem0.store("Likes tea.", expiration_date="2090-01-01", **ANA)
    path = f"/v1/memories/{memory_id}/"
    assert mem0.call("PUT", path, {"text": "Likes mate.", "expiration_date": None})["expiration_date"] is None
    mem0.call("DELETE", path)

    assert [(one["event"], one["old_memory"], one["new_memory"]) for one in mem0.call("GET", f"{path}history/")] == [
        ("ADD", None, "Likes tea."),
        ("UPDATE", "Likes tea.", "Likes mate."),
        ("DELETE", "Likes mate.", None),
    ]


def test_more_than_a_page_can_be_listed_searched_and_changed_at_once(mem0):
    ids = [one["id"] for one in mem0.add(*(f"Order {n}" for n in range(260)), infer=False, **ANA)["results"]]

    pages = [mem0.call("POST", "/v3/memories/", {"filters": ANA, "page": 9}, page=page) for page in (1, 2, 3, 4)]
    assert [one["id"] for page in pages for one in page["results"]] == ids[::-1]
    assert [(page["count"], bool(page["next"])) for page in pages] == [(260, True)] * 2 + [(260, False)] * 2
    assert len(mem0.search("order", ANA, top_k=1000, threshold=0)) == 260
    edits = [{"memory_id": id_, "text": "Changed."} for id_ in (ids[0], "0" * 32)]
    assert "memories.1" in mem0.call("PUT", "/v1/batch/", {"memories": edits}, expect=404)["detail"]
    assert mem0.get(ids[0])["memory"] == "Order 0"
    assert (
        "1000" in mem0.call("DELETE", "/v1/batch/", {"memories": [{"memory_id": ids[0]}] * 1001}, expect=400)["detail"]
    )
    mem0.call("DELETE", "/v1/batch/", {"memories": [{"memory_id": id_} for id_ in ids[:2]] * 500})
    assert mem0.call("POST", "/v3/memories/", {"filters": ANA})["count"] == 258


FOUND_BY = {
    "The customer requires all inference to remain in Canada.": "Where may customer data be processed?",
    "Daughter Mia is six.": "Tell me about my family",
    "Plays the cello on Sundays.": "What are my hobbies?",
    "Uses Neovim and writes Rust.": "Which editor do I like?",
    "Is allergic to peanuts.": "Suggest a snack for me",
}


def test_the_default_threshold_lets_loosely_worded_searches_through_and_unrelated_ones_find_little(mem0):
    mem0.add(*FOUND_BY, infer=False, **ANA)

    for text, query in FOUND_BY.items():
        for options in ({}, {"rerank": False}):
            assert text in texts(mem0.search(query, ANA, top_k=3, **options))
    unrelated = [
        "What is the capital of Peru?",
        "Who won the 1998 World Cup?",
        "Summarise Hamlet",
        "How tall is Everest?",
    ]
    assert sum(len(mem0.search(query, ANA)) for query in unrelated) <= 2
    assert mem0.search("peanuts", ANA, fields=["memory"])[0].keys() == {"id", "memory", "score"}


def test_a_search_ranks_as_rest_does_whatever_else_the_project_holds(mem0):
    mem0.infer(CORK, "I am vegetarian.", "I have a dog called Rex.", **ANA)
    mem0.infer("I live in Oslo.", "I have a cat.", user_id="bo")

    ours = mem0.rest.search("Do I have a pet?", **ANA)
    theirs = mem0.search("Do I have a pet?", {"AND": [ANA, {"created_at": {"gt": "2020-01-01"}}]}, threshold=0)
    assert [one["id"] for one in theirs] == [one["id"] for one in ours]
    assert [one["score"] for one in theirs] == pytest.approx([one["score"] ** 0.6 for one in ours], rel=1e-3)


def test_a_scope_too_large_to_scan_obeys_the_same_filter(own_workspace, monkeypatch):
    mem0 = Mem0(own_workspace.key("agent"))
    for user in ("ana", "bo", "cy"):
        mem0.add(f"{user} drinks tea.", f"{user} rides a bike.", infer=False, user_id=user, app_id="shop")
    monkeypatch.setattr(gathering, "EXACT_RECORDS", 2)

    found = mem0.search("tea", {"app_id": "shop", "NOT": {"user_id": "bo"}}, threshold=0)
    assert texts(found[:2]) == ["ana drinks tea.", "cy drinks tea."]
    assert {one["user_id"] for one in found} == {"ana", "cy"}


def test_feedback_is_kept_replaced_and_taken_back(mem0, admin):
    memory_id = mem0.store("Likes tea.", **ANA)

    for theirs, ours in (
        ("POSITIVE", ["helpful"]),
        ("NEGATIVE", ["unhelpful"]),
        ("VERY_NEGATIVE", ["wrong"]),
        (None, []),
    ):
        assert mem0.call("POST", "/v1/feedback/", {"memory_id": memory_id, "feedback": theirs})["feedback"] == theirs
        assert [one["signal"] for one in admin.all("/feedback")] == ours


def test_instructions_reach_the_llm_and_leave_its_endpoint_alone(mem0, admin, other_llm, settings):
    llm = other_llm
    identity = mem0.call("GET", "/v1/ping/")
    path = "/api/v1/orgs/organizations/{org_id}/projects/{project_id}/".format(**identity)
    assert "only once" in Mem0(admin).call("PATCH", path, {"custom_instructions": "Skip sport."})["message"]
    settings.LLM_ALLOW_PRIVATE_URLS = True
    llm.always = {"facts": []}
    admin.put("/llm", {"url": llm.url, "model": "small", "api_key": "sesame"})

    Mem0(admin).call("PATCH", path, {"custom_instructions": "Skip health."})
    assert "warnings" not in mem0.add(CORK, custom_instructions="Skip pets.", excludes="prices", **ANA)

    assert all(words in llm.requests[0].system for words in ("Skip health.", "Skip pets.", "Leave out: prices"))
    assert llm.requests[0].headers["Authorization"] == "Bearer sesame"
    assert "decay" in Mem0(admin).call("PATCH", path, {"decay": True})["warnings"][0]
    mem0.call("PATCH", path, {"custom_instructions": ""}, expect=403)
