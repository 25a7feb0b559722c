"""A transcript that is sent again adds only what is new, and what is really said again is kept."""

from uuid import UUID

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given
from hypothesis import strategies as st

from keepwell.writing.conversations.chat import CONTEXT_TAG
from keepwell.writing.conversations.overlap import Stored, Tree, recognise
from tests.callers import in_parallel, texts
from tests.writing.conversations.chats import assistant, call, every_transcript, kept, result, send, system, turns, user

named_or_not = pytest.mark.parametrize("named", [{"conversation_id": "c"}, {}], ids=["named", "unnamed"])
PROMPT = "You are Tiller, a ferry helper. Be brief and kind. Today is day"


@named_or_not
@pytest.mark.parametrize("with_ids", [False, True])
@pytest.mark.parametrize("width", [99, 4])
def test_a_growing_or_sliding_transcript_is_stored_once_under_its_latest_prompt(agent, named, with_ids, width):
    said = [user("yes"), call("sail"), result("Sailed."), assistant("Again?"), user("yes"), *turns(6)]
    said = [one | {"id": f"m{n}"} for n, one in enumerate(said)] if with_ids else said
    stored = 0
    for end in range(1, len(said) + 1, 2):
        prompt = system(f"{PROMPT} {end}.", **({"id": "s"} if with_ids else {}))
        stored += send(agent, [prompt, *said[:end][-width:]], **named)["stored"]

    assert every_transcript(agent) == [[prompt, *said]]
    assert stored == len(said) + 1
    assert [text for text in texts(agent.search("day", include=["messages"], limit=99)) if "Tiller" in text] == [
        prompt["content"]
    ]


@named_or_not
def test_only_new_turns_are_extracted(agent, named):
    said = [user("I play the oboe."), assistant("Lovely."), user("I live in Tartu.")]
    for end in (1, 2, 3, 3):
        last = send(agent, said[:end], infer=True, **named)

    assert [memory["evidence_count"] for memory in agent.memories(user_id="u1")] == [1, 1]
    assert (last["stored"], last["known"], last["outcome"]) == (0, 3, "nothing_to_keep")


@named_or_not
def test_parallel_sends_in_any_order_store_each_turn_once(agent, named):
    said = turns(8)
    in_parallel(lambda end: send(agent, said[:end], **named), [8, 2, 4, 8, 6, 3, 8, 4])

    assert every_transcript(agent) == [said]


@named_or_not
def test_a_context_block_that_comes_and_goes_makes_no_turn_new(agent, named):
    block = f"<{CONTEXT_TAG}>\n- Likes tea.\n</{CONTEXT_TAG}>\n"
    send(agent, [user(f"{block}Hello there.")], **named)
    parts = [{"type": "text", "text": "Hello there.", "cache_control": {"type": "ephemeral"}}]

    assert send(agent, [user(parts), assistant("Hi."), user(f"{block}Bye.")], **named)["stored"] == 2


@named_or_not
def test_a_client_may_keep_its_first_turn_and_drop_the_middle(agent, named):
    said = turns(10)
    send(agent, said[:8], **named)
    send(agent, [said[0], *said[5:]], **named)

    assert every_transcript(agent) == [said]


def test_a_regenerated_answer_is_added_once_and_the_transcript_goes_on_from_it(agent):
    said = turns(4)
    other = assistant("Put another way.")
    send(agent, said, conversation_id="c")
    for more in ([other], [other, user("Better.")], [other, user("Better."), assistant("Good.")]):
        assert send(agent, [*said[:3], *more], conversation_id="c")["stored"] == 1


def test_an_old_turn_that_the_client_shortened_does_not_make_the_rest_new(agent):
    said = turns(9)
    send(agent, said[:8], conversation_id="c")

    assert send(agent, [*said[:3], assistant("(cut)"), *said[4:]], conversation_id="c")["stored"] == 2


def test_what_is_really_said_again_is_kept(agent):
    pair = [user("yes"), assistant("Done.")]
    requests = [[user("yes")], [user("yes")], turns(2), pair, turns(2, "tea"), pair]
    for messages in requests:
        send(agent, messages, conversation_id="c")
    send(agent, pair, conversation_id="c", all_new=True)
    send(agent, [one | {"timestamp": "2024-01-01"} for one in pair], conversation_id="c")

    assert len(kept(agent)) == sum(map(len, requests)) + 4


def test_a_client_that_sends_only_new_turns_may_repeat_its_opening(agent):
    for messages in (turns(2), turns(2, "tea"), turns(2)):
        assert send(agent, messages, conversation_id="c")["stored"] == 2


def test_one_sentence_posted_three_times_adds_evidence(agent):
    for _ in range(3):
        agent.say(system(PROMPT), "I play the oboe in the town's amateur orchestra.")

    assert [memory["evidence_count"] for memory in agent.memories(user_id="u1")] == [3]


def test_different_pictures_with_one_caption_are_different_turns(agent):
    for url in ("a.png", "b.png"):
        shown = user([{"type": "text", "text": "And this?"}, {"type": "image_url", "image_url": {"url": url}}])
        assert send(agent, [shown, assistant("A gull.")], conversation_id="c")["stored"] == 2


@pytest.mark.parametrize("steps", [[1, 2, 3, 4, 5, 6], [2, 4, 6], [6]])
@pytest.mark.parametrize("interleaved", [False, True])
def test_two_conversations_that_open_alike_stay_two(agent, steps, interleaved):
    both = [[user("Hi."), assistant("Hello."), *turns(4, topic)] for topic in ("tea", "rope")]
    sends = [(end, said) for said in both for end in steps]
    for end, said in sorted(sends, key=lambda one: one[0]) if interleaved else sends:
        send(agent, said[:end])

    assert sorted(every_transcript(agent), key=str) == sorted(both, key=str)


def test_a_transcript_continues_nothing_in_another_scope_or_namespace_or_with_a_name(agent):
    send(agent, turns(3), conversation_id="c")
    send(agent, turns(3), user_id="u2")
    send(agent, turns(3), namespace="other")

    assert send(agent, turns(4))["stored"] == 4


def test_a_changing_prompt_is_replaced_and_a_system_note_is_appended(agent):
    note = system("The passenger has gone quiet.")
    send(agent, [system(f"{PROMPT} 1."), user("One.")], conversation_id="c")
    send(agent, [system(f"{PROMPT} 2."), system("Go."), user("Two.")], conversation_id="c")
    send(agent, [note, user("Three.")], conversation_id="c")

    assert kept(agent) == [system(f"{PROMPT} 2."), system("Go."), user("One."), user("Two."), note, user("Three.")]


def test_a_system_note_within_a_resent_transcript_is_stored_once(agent):
    said = [*turns(2), system("Hurry."), user("More."), system("Last call.")]
    for end in (3, 3, 4, 5, 5):
        send(agent, said[:end], conversation_id="c")

    assert kept(agent) == said


def test_a_prompt_cannot_take_a_turns_id(agent):
    send(agent, [system(PROMPT), user("One.", id="m1")], conversation_id="c")
    clash = {"messages": [system(PROMPT, id="m1"), user("Two.")], "conversation_id": "c", "user_id": "u1"}

    assert agent.post("/messages", clash, expect=409)["code"] == "message_id_taken"


def test_the_queries_of_a_send_do_not_grow_with_what_is_stored(agent, paused):
    def queries(messages):
        with CaptureQueriesContext(connection) as captured:
            agent.post("/messages", {"messages": messages, "user_id": "u1"})
        return len(captured)

    queries(turns(4))
    few = queries(turns(6)[2:])
    queries(turns(1000))
    for topic in range(20):
        queries(turns(2, str(topic)))

    assert queries(turns(1002)[998:]) == few
    assert len(agent.all("/conversations")) == 21


@given(st.lists(st.integers(0, 2), min_size=2, max_size=30), st.data())
def test_a_whole_transcript_is_recognised_however_it_repeats_itself(words, data):
    sent = [UUID(int=word) for word in words]
    count = data.draw(st.integers(1, len(sent)))
    stored = [Stored(position, sent[position], position - 1 if position else None) for position in range(count)]

    assert recognise(Tree(stored), sent) == [*stored, *[None] * (len(sent) - count)]
