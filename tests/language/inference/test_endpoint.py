"""Embedding through an OpenAI-compatible endpoint."""

import logging
import traceback
import uuid
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keepwell.core.errors import Unavailable
from keepwell.language.inference.embedder import embedder_identity, get_embedder
from keepwell.language.inference.prepare import prepare_models
from tests.language.inference.scripted import WORDS, Reply, refusal, vectors

KEY = "key-for-the-endpoint"


@pytest.fixture(autouse=True)
def _use_the_endpoint(settings, server):
    settings.EMBEDDING_URL = f"{server.url}/v1"
    settings.EMBEDDING_API_KEY = KEY
    # Ports get reused, and embedders are remembered by their settings.
    settings.EMBEDDING_MODEL = f"counter-{uuid.uuid4().hex}"


def failure(text="apple"):
    with pytest.raises(Unavailable) as caught:
        get_embedder().embed_query(text)
    return caught.value


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/embeddings"])
def test_a_query_goes_to_the_named_model_with_the_key(settings, server, path):
    settings.EMBEDDING_URL = server.url + path
    vector = get_embedder().embed_query("a boat")

    [request] = server.requests
    assert request.path == "/v1/embeddings"
    assert request.headers["Authorization"] == f"Bearer {KEY}"
    assert request.body == {"model": settings.EMBEDDING_MODEL, "input": ["a boat"], "encoding_format": "float"}
    assert vector.dtype == np.float32
    assert vector == pytest.approx([0, 1, 0, 0], abs=0.01)


def test_passages_go_in_batches_and_come_back_in_order_at_unit_length(settings, server):
    settings.EMBEDDING_BATCH = 4
    rows = get_embedder().embed_passages(WORDS * 3)

    assert [len(request.body["input"]) for request in server.requests] == [4, 4, 1]
    assert rows.argmax(axis=1).tolist() == [0, 1, 2] * 3
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1)


@pytest.mark.parametrize(
    "middle", ["and so on. " * 400, "没有空格" * 400, "x" * 5000], ids=["prose", "cjk", "unbroken"]
)
def test_long_text_is_sent_whole_in_windows_and_both_ends_count(settings, server, middle):
    text = f"apple {middle} cloud"
    [row] = get_embedder().embed_passages([text])

    assert max(len(window.encode()) for window in server.inputs) <= settings.EMBEDDING_WINDOW_BYTES
    assert "".join(server.inputs).replace(" ", "") == text.replace(" ", "")
    assert row[0] > 0
    assert row[2] > 0


def test_blank_and_malformed_text_is_sent_as_something_that_an_endpoint_takes(server):
    assert get_embedder().embed_passages(["", " \n", "half \ud83d"]).shape == (3, 4)
    assert server.inputs == [".", ".", "half ?"]


def test_an_e5_model_gets_its_prefixes(settings, server):
    settings.EMBEDDING_MODEL = "intfloat/multilingual-e5-large"
    get_embedder().embed_query("apple")
    get_embedder().embed_passages(["boat"])
    assert server.inputs == ["query: apple", "passage: boat"]


def test_starting_does_not_call_the_endpoint(settings, server):
    prepare_models()
    assert get_embedder().identity == embedder_identity() == f"endpoint:{settings.EMBEDDING_MODEL}"
    assert server.requests == []


def test_the_dimensions_are_asked_for_once(server):
    assert get_embedder().dimensions == 4
    assert get_embedder().embed_passages([]).shape == (0, 4)
    assert len(server.requests) == 1


def test_threads_each_get_their_own_answer():
    with ThreadPoolExecutor(4) as threads:
        found = threads.map(lambda word: get_embedder().embed_query(word).argmax(), WORDS * 8)
    assert list(found) == [0, 1, 2] * 8


@pytest.mark.parametrize("key", [KEY, ""])
def test_openai_variables_are_ignored(settings, server, bystander, monkeypatch, key):
    settings.EMBEDDING_API_KEY = key
    monkeypatch.setenv("OPENAI_BASE_URL", bystander.url)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Team: ambient")
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    get_embedder().embed_query("apple")

    [request] = server.requests
    assert request.headers["Authorization"] == f"Bearer {key or 'none'}"
    assert "ambient" not in str(request.headers)
    assert "X-Stainless-OS" not in request.headers
    assert bystander.requests == []


def test_a_redirect_is_not_followed(server, bystander):
    server.always = Reply(307, headers={"Location": f"{bystander.url}/v1/embeddings"})
    assert "status 307" in failure().detail
    assert bystander.requests == []


def test_passing_faults_are_retried(server):
    server.script.extend([refusal(429), refusal(503)])
    assert get_embedder().embed_query("cloud").argmax() == 2
    assert len(server.requests) == 3


@pytest.mark.parametrize("wait", ["60", "Fri, 01 Jan 2100 00:00:00 GMT"])
def test_a_long_wait_is_not_sat_out(server, wait):
    server.script.append(refusal(503, wait=wait))
    assert "try again later" in failure().detail
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("status", "attempts", "advice"),
    [
        (400, 1, "KEEPWELL_EMBEDDING_WINDOW_BYTES"),
        (401, 1, "KEEPWELL_EMBEDDING_API_KEY"),
        (404, 1, "KEEPWELL_EMBEDDING_URL"),
        (429, 3, "rate limit"),
        (500, 3, "try again later"),
    ],
)
def test_a_refusal_is_explained_without_the_key_or_the_text(server, caplog, status, attempts, advice):
    caplog.set_level(logging.DEBUG)
    text = "my diagnosis"
    server.always = refusal(status, f"{KEY} may not embed {text}")
    error = failure(text)

    assert advice in error.detail
    assert len(server.requests) == attempts
    told = "".join(traceback.format_exception(error)) + caplog.text
    assert KEY not in told
    assert text not in told


def test_a_silent_endpoint_times_out(settings, server):
    settings.EMBEDDING_TIMEOUT = 0.05
    server.always = Reply(hang=True)
    assert "did not answer in time" in failure().detail


def test_an_endpoint_that_is_down_is_said_to_be(server):
    server.stop()
    assert "could not be reached" in failure().detail


@pytest.mark.parametrize(
    "reply",
    [
        Reply(body=b"<html>Welcome</html>"),
        Reply(body={"error": "busy"}),
        vectors(),
        vectors([1, 0], [0, 1]),
        vectors([]),
        vectors([0, 0]),
        vectors([1, float("nan")]),
        vectors([[1, 0], [0, 1]]),
    ],
    ids=["html", "no data", "too few", "too many", "empty", "zero", "nan", "unpooled"],
)
def test_an_unusable_reply_is_refused(server, reply):
    server.always = reply
    assert "one usable vector for each text" in failure().detail


def test_a_change_of_dimensions_is_refused(server):
    get_embedder().embed_query("apple")
    server.always = vectors([1, 0])
    assert "from 4 to 2 dimensions" in failure().detail


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EMBEDDING_URL", "localhost/v1"),
        ("EMBEDDING_URL", " "),
        ("EMBEDDING_URL", "http://localhost:port/v1"),
        ("EMBEDDING_API_KEY", "two\nlines"),
        ("EMBEDDING_TIMEOUT", 0),
        ("EMBEDDING_BATCH", 0),
        ("EMBEDDING_WINDOW_BYTES", 5),
    ],
)
def test_a_bad_setting_is_named_at_the_start(settings, name, value):
    setattr(settings, name, value)
    with pytest.raises(Unavailable, match=f"KEEPWELL_{name}"):
        prepare_models()
