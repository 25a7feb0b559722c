from pathlib import Path

import pytest
from huggingface_hub import hf_hub_download

from keepwell.language.inference.prepare import PINNED_REVISIONS
from tests.language.inference.scripted import ScriptedServer


def checkpoint(name):
    for file in ("config.json", "tokenizer.json", "model.safetensors"):
        path = hf_hub_download(name, file, revision=PINNED_REVISIONS[name])
    return Path(path).parent


@pytest.fixture(scope="session")
def e5_checkpoint():
    return checkpoint("intfloat/e5-small-v2")


@pytest.fixture(scope="session")
def reranker_checkpoint():
    return checkpoint("cross-encoder/ms-marco-MiniLM-L6-v2")


@pytest.fixture
def server():
    server = ScriptedServer()
    yield server
    server.stop()


@pytest.fixture
def bystander():
    """A second server, which nothing should call."""
    server = ScriptedServer()
    yield server
    server.stop()
