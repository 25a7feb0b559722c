"""A window fits its budget, keeps the system message, and never parts a tool call from its result."""

from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.writing.conversations import window
from keepwell.writing.conversations.chat import CONTEXT_TAG, ChatMessage
from keepwell.writing.conversations.summary import Summary
from tests.writing.conversations.chats import assistant, at, call, result, send, system, turns, user

WINDOW = at("c", "conversation-windows")
words = st.text("ab 世", max_size=30)


@st.composite
def exchanges(draw):
    """Messages that must stay together. Calls' ids repeat from one exchange to the next."""
    ids = draw(st.lists(st.sampled_from("xyz"), min_size=1, unique=True))
    text = draw(words)
    uses = [{"type": "tool_use", "id": id_, "name": "f", "input": {"q": text}} for id_ in ids]
    answers = [{"type": "tool_result", "tool_use_id": id_, "content": text} for id_ in ids]
    calls = assistant(None, tool_calls=[call("f", id_)["tool_calls"][0] for id_ in ids])
    shapes = [
        [user(text)],
        [assistant(text)],
        [calls, *(result(text, id_) for id_ in reversed(ids))],
        [calls, user("Hurry."), *(result(text, id_) for id_ in ids)],
        [assistant(uses), user([*answers, {"type": "text", "text": text}])],
        [assistant(None, function_call={"name": "f"}), {"role": "function", "name": "f", "content": text}],
    ]
    return [ChatMessage.model_validate(one) for one in draw(st.sampled_from(shapes))]


@settings(max_examples=300)
@given(st.lists(exchanges(), max_size=8), st.integers(10, 600), st.lists(words, max_size=8))
def test_a_window_is_the_most_whole_exchanges_that_fit(groups, budget, notes):
    prompt = [ChatMessage(role="system", content="Be kind.")]
    said = [one for group in groups for one in group]

    chosen = window.fit(prompt, Summary(done=notes) if notes else None, reversed(said), budget)

    spent = sum(map(window.cost, chosen.messages))
    assert spent <= budget
    assert chosen.messages[0] is prompt[0]
    # A turn between a call and its result may stand alone; all else is whole exchanges.
    recent = [one for one in chosen.recent if one.content != "Hurry."]
    tails = [[one for group in groups[n:] for one in group if one.content != "Hurry."] for n in range(len(groups) + 1)]
    assert recent in tails
    if start := tails.index(recent):
        assert spent + sum(map(window.cost, groups[start - 1])) > budget


def test_a_window_keeps_the_prompt_and_counts_what_it_leaves_out(agent):
    said = [system("Be kind."), *turns(120), call("sail"), result("Sailed.")]
    send(agent, said, conversation_id="c")

    small = agent.get(WINDOW, user_id="u1", max_tokens=90)

    assert small["messages"] == [said[0], *said[1 + small["omitted"] :]]
    assert 3 < len(small["messages"]) < 10
    assert small["tokens"] <= 90
    assert agent.get(WINDOW, user_id="u1", max_tokens=9000)["messages"] == said
    assert agent.get(WINDOW, user_id="u1", max_tokens=5, expect=422)["code"] == "system_exceeds_budget"


def test_a_late_system_message_is_kept_and_a_result_without_a_call_is_not(agent):
    send(agent, [user("Hi."), system("Be kind."), *turns(20), result("Stray.", "gone")], conversation_id="c")

    shown = agent.get(WINDOW, user_id="u1", max_tokens=40)["messages"]

    assert (shown[0], shown[-1]) == (system("Be kind."), turns(20)[-1])


def test_a_recalled_block_counts_and_a_picture_is_not_counted_by_its_bytes():
    block = f"<{CONTEXT_TAG}>{'word ' * 500}</{CONTEXT_TAG}>"
    picture = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A1" * 50_000}}

    assert window.cost(ChatMessage(role="system", content=block)) > 500
    assert window.cost(ChatMessage(role="user", content=[picture])) < 2000
