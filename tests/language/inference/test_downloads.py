"""Starts in a new process, since the hub client reads its address when it is imported."""

import hashlib
import os
import subprocess
import sys

import pytest

from keepwell.language.inference.prepare import prepare_models
from tests.language.inference.scripted import Reply

START = """
import sys
from keepwell.core.errors import Unavailable
from keepwell.language.inference.embedder import get_embedder
from keepwell.language.inference.prepare import prepare_models
from keepwell.language.inference.reranker import get_reranker

sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print("network"))
try:
    prepare_models()
except Unavailable as error:
    sys.exit(error.detail)
print(len(get_embedder().embed_query("a")), len(get_reranker().score("a", ["b"])))
"""


COMMIT = "0" * 40


def listing(*files):
    return Reply(body={"id": "someone/model", "sha": COMMIT, "siblings": [{"rfilename": file} for file in files]})


def start(hub, **variables):
    environment = os.environ | {"HF_ENDPOINT": hub.url, "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1", **variables}
    return subprocess.run([sys.executable, "-c", START], env=environment, capture_output=True, text=True, timeout=600)


def test_a_warm_start_is_silent_and_makes_no_network_call(server):
    prepare_models()
    started = start(server)
    assert (started.stdout, started.stderr) == ("384 1\n", "")
    assert server.requests == []


def test_a_download_shows_progress_and_only_the_built_model_is_kept(tmp_path, server, reranker_checkpoint):
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    server.script.append(listing(*files))
    for file in files:
        content = (reranker_checkpoint / file).read_bytes()
        reply = Reply(body=content, headers={"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT})
        server.script.extend([reply, reply])  # for HEAD, then GET
    # With an endpoint as the embedder, the reranker is the only download.
    started = start(server, KEEPWELL_CACHE_DIR=str(tmp_path), KEEPWELL_EMBEDDING_URL=server.url)

    assert started.stdout.endswith("4 1\n")
    assert "Downloading cross-encoder/ms-marco-MiniLM-L6-v2: 100%" in started.stderr
    assert list(tmp_path.rglob("*.safetensors")) == []


@pytest.mark.parametrize(
    ("status", "told"),
    [
        (404, "is neither a folder nor a model that the hub offers."),
        (500, "could not be downloaded: check the network and the free disk space, then try again."),
    ],
)
def test_a_hub_that_fails_gets_one_sentence(tmp_path, server, status, told):
    server.always = Reply(status)
    started = start(server, KEEPWELL_CACHE_DIR=str(tmp_path))
    assert started.stderr == f"The model intfloat/e5-small-v2 {told}\n"


def test_a_hub_that_is_down_gets_one_sentence_and_leaves_no_build(tmp_path, server):
    server.stop()
    started = start(server, KEEPWELL_CACHE_DIR=str(tmp_path))
    assert started.stderr.startswith("The model intfloat/e5-small-v2 could not be downloaded")
    assert started.stderr.count("\n") == 1
    assert not any(path.is_dir() for path in (tmp_path / "models").iterdir())


def test_a_download_that_fails_after_the_lookup_gets_one_sentence(tmp_path, server):
    server.script.append(listing("config.json"))
    server.always = Reply(400)
    started = start(server, KEEPWELL_CACHE_DIR=str(tmp_path))
    assert started.stderr.startswith("The model intfloat/e5-small-v2 could not be downloaded")
    assert started.stderr.count("\n") == 1
    assert server.requests[-1].path.endswith("/config.json")
