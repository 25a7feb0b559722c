"""The process's embedder, as the settings name it."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from keepwell.inference.endpoint import Endpoint, configured_endpoint
from keepwell.inference.manifest import Manifest
from keepwell.inference.prepare import prepare_model

_loading = threading.Lock()


class Embedder(Protocol):
    """Gives vectors of unit length for texts of any length."""

    @property
    def identity(self) -> str:
        """Vectors can be compared only if their embedders' identities are equal."""

    @property
    def dimensions(self) -> int: ...

    def embed_query(self, text: str) -> NDArray[np.float32]: ...

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]: ...


def get_embedder() -> Embedder:
    with _loading:
        if endpoint := configured_endpoint():
            return _remote(endpoint, os.getpid())
        return _local(settings.EMBEDDING_MODEL, settings.MODEL_DIR, settings.INFERENCE_THREADS)


def embedder_identity() -> str:
    """The identity of `get_embedder()`, without loading the model or calling the endpoint."""
    if endpoint := configured_endpoint():
        return endpoint.identity
    return Manifest.read(_built(settings.EMBEDDING_MODEL, settings.MODEL_DIR)).identity


@cache
def _built(name: str, model_dir: Path) -> Path:
    """Remembered, so that the identity stays that of the loaded model if a local folder changes meanwhile."""
    return prepare_model(name, "embedder", model_dir)


@cache
def _local(name: str, model_dir: Path, threads: int) -> Embedder:
    # A process that never embeds does not pay for onnxruntime.
    from keepwell.inference.local import LocalEmbedder
    from keepwell.inference.runtime import Model

    return LocalEmbedder(Model(_built(name, model_dir), threads=threads))


@cache
def _remote(endpoint: Endpoint, process: int) -> Embedder:
    """One for each process: a forked worker that shared its parent's connections could read another's reply."""
    from keepwell.inference.remote import RemoteEmbedder

    return RemoteEmbedder(endpoint)
