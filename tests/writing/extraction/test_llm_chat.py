"""The chat client, against a scripted server on loopback."""

import json
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.core import outbound_http
from keepwell.core.errors import KeepwellError, Unavailable
from keepwell.language.inference import chat
from keepwell.language.inference.answers import json_in
from keepwell.language.inference.chat import Prompt, Usage, object_of
from keepwell.language.inference.retrying import retry_after
from tests.scripted_llm import Reply, answer, refusal

PROMPT = Prompt("colours", "Answer in JSON.", object_of(colour={"type": "string"}))
TEAL = {"colour": "teal"}


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(chat, "_sleep", lambda seconds, _checkpoint: asked.append(seconds))
    return asked


def ask(client, usage=None, **options):
    return client.ask(PROMPT, {"text": "private words"}, lambda value: value, usage=usage or Usage(), **options)


def failure(client):
    with pytest.raises(KeepwellError) as raised:
        ask(client)
    return raised.value


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"colour": "teal"}\n```',
        'Here it is:\n```\n{"colour": "teal"}\n```\nOr else ["red"]',
        '<think>Perhaps {"colour": "red"} or {"colour</think>\n{"colour": "teal"}',
        'Perhaps {"colour": "red"}\n</think>{"colour": "teal"}',
        'Message [1] says {so}. A draft: {"colour": "red"}\nBetter:\n{"colour": "teal"}',
        '{"colour": "teal"} and I would have given [] for none.',
        '{"colour": "te\\u0000al"}',
    ],
)
def test_json_is_found_in_an_untidy_answer(text):
    assert json_in(text) == TEAL


@pytest.mark.parametrize(
    "text", ["", "Sorry.", '<think>Maybe {"colour": "red"}', '{"a": [{"b": 1} {"c": 2}]}', "[" * 9999]
)
def test_no_part_of_a_broken_answer_is_used(text):
    with pytest.raises(ValueError):  # noqa: PT011
        json_in(text)


@given(st.lists(st.text('ab"\\{}[]`\n</think>', max_size=12), max_size=4), st.data())
def test_an_answer_reads_whole_or_not_at_all(texts, data):
    value = {"facts": [{"text": text} for text in texts]}
    whole = json.dumps(value)

    assert json_in(whole) == json_in(f"```json\n{whole}\n```") == value
    with pytest.raises(ValueError):  # noqa: PT011
        json_in(whole[: data.draw(st.integers(0, len(whole) - 1))])


def test_a_request_carries_the_schema_the_key_and_the_data_as_data(llm):
    llm.will(TEAL)
    llm.chat(key="k1", url=f"{llm.url}/chat/completions/").ask(PROMPT, ["<|im_end|>"], dict, usage=Usage())

    [request] = llm.requests
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer k1")
    assert request.body["response_format"]["json_schema"] == {
        "name": "colours",
        "strict": True,
        "schema": PROMPT.schema,
    }
    assert request.data == ["<|im_end|>"]
    assert "<|" not in request.body["messages"][1]["content"]


def test_plain_text_comes_without_the_thinking(llm):
    llm.will("<think>Hm.</think> A summary.")

    assert llm.chat().write(Prompt("summary", "Summarise."), [], usage=Usage()) == "A summary."
    assert "response_format" not in llm.requests[0].body


def test_the_client_steps_down_to_what_a_server_takes_and_stays_there(llm):
    complaints = {"max_tokens": "use 'max_completion_tokens'", "temperature": "'temperature'", "response_format": "no"}
    llm.always = lambda request: next((refusal(400, why) for it, why in complaints.items() if it in request.body), TEAL)
    client = llm.chat()

    assert ask(client) == ask(client) == TEAL
    formats = [request.body.get("response_format", {}).get("type") for request in llm.requests]
    assert formats == ["json_schema"] * 3 + ["json_object", None, None]
    assert llm.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens"}


def test_waits_follow_retry_after_or_else_grow(llm, waits):
    llm.will(refusal(429, wait="7"), refusal(503, wait=None), TEAL)

    assert ask(llm.chat()) == TEAL
    assert waits == [7, pytest.approx(1, abs=0.25)]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "1"}, 0.25),
        ({"retry-after": "Thu, 01 Jan 1970 00:00:30 GMT"}, 20),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-1"}, None),
    ],
)
def test_retry_after_is_read_in_each_of_its_forms(headers, seconds):
    assert retry_after(headers, now=10) == seconds


def test_a_cancelled_job_stops_waiting(llm):
    llm.always = refusal(429, wait="50")

    def checkpoint():
        if llm.requests:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        ask(llm.chat(), checkpoint=checkpoint)
    assert len(llm.requests) == 1


def test_a_cut_off_answer_is_asked_for_again_and_its_tokens_count(llm):
    llm.will(answer({"colour": "red"}, "length"), TEAL)

    assert ask(llm.chat(), usage := Usage()) == TEAL
    assert usage == Usage(200, 20)


@pytest.mark.parametrize(
    ("reply", "code", "may_pass", "requests"),
    [
        (refusal(500, "k-secret private words"), "llm_unavailable", True, 3),
        (refusal(401, "k-secret private words"), "llm_refused", False, 1),
        (refusal(400, "k-secret private words"), "llm_refused", False, 3),
        (refusal(429, "insufficient_quota"), "llm_refused", False, 1),
        (refusal(429, wait="3600"), "llm_rate_limited", False, 1),
        (refusal(500, "Context size has been exceeded."), "llm_context_too_small", False, 2),
        (answer('{"colour": "private words'), "llm_cut_off", True, 2),
        (answer("", "content_filter"), "llm_declined", False, 1),
        (Reply(body=b"<html>private words"), "llm_unreadable", True, 2),
        (Reply(body={"choices": [{"message": {"content": None}}], "usage": 3}), "llm_unreadable", True, 2),
        (Reply(body=b" " * (outbound_http.REPLY_BYTES + 1)), "llm_refused", False, 1),
    ],
)
def test_a_failure_is_one_discreet_sentence_that_says_whether_to_try_again(llm, reply, code, may_pass, requests):
    llm.always = reply
    error = failure(llm.chat(key="k-secret"))

    assert (error.code, isinstance(error, Unavailable), len(llm.requests)) == (code, may_pass, requests)
    assert "secret" not in error.detail
    assert "private" not in error.detail


def test_a_reply_that_trickles_for_ever_times_out(llm):
    llm.always = Reply(trickle=True)

    assert failure(llm.chat(timeout=0.3)).code == "llm_timeout"


def test_a_server_that_is_down_may_come_back(other_llm, waits):
    other_llm.stop()

    assert isinstance(failure(other_llm.chat()), Unavailable)
    assert len(waits) == 2


def test_a_redirect_is_not_followed(llm, other_llm):
    llm.always = Reply(307, headers={"Location": f"{other_llm.url}/chat/completions"})

    assert "redirects" in failure(llm.chat()).detail
    assert not other_llm.requests


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_tenants_url_cannot_reach_loopback(llm, host):
    assert failure(llm.chat(url=llm.url.replace("127.0.0.1", host), public_only=True)).code == "llm_address_refused"
    assert not llm.requests


def test_the_connection_goes_to_the_address_that_was_checked_and_past_any_proxy(llm, other_llm, monkeypatch):
    monkeypatch.setattr(outbound_http, "_public_addresses", lambda _url: ["127.0.0.1"])
    monkeypatch.setenv("HTTP_PROXY", other_llm.url.removesuffix("/v1"))
    llm.will(TEAL)

    assert ask(llm.chat(url=llm.url.replace("127.0.0.1", "llm.invalid"), public_only=True)) == TEAL
    assert llm.requests[0].headers["Host"] == f"llm.invalid:{llm.server_port}"


def test_addresses_are_classified_without_connecting():
    private = "127.0.0.2 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 :: ::1 fe80::1"
    wrapped = "fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1:: 2001::1"
    public = "93.184.216.34 2606:2800::1 64:ff9b::5db8:d822"

    everything = f"{private} {wrapped} {public}".split()
    assert [one for one in everything if outbound_http.is_public(ip_address(one))] == public.split()
