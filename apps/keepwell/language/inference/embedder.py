"""Loads embedders: the one that the settings name, and any other that a workspace has moved to."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Protocol

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from keepwell.language.inference.endpoint import Endpoint, Source, configured_source
from keepwell.language.inference.manifest import Manifest
from keepwell.language.inference.model_cache import ModelCache
from keepwell.language.inference.prepare import prepare_model

IDLE_SECONDS = 600


class Embedder(Protocol):
    """Gives vectors of unit length for texts of any length."""

    @property
    def identity(self) -> str:
        """Vectors can be compared only if their embedders' identities are equal."""

    @property
    def dimensions(self) -> int: ...

    def embed_query(self, text: str) -> NDArray[np.float32]: ...

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]: ...


_resident = ModelCache[Embedder](idle_seconds=IDLE_SECONDS)


def get_embedder(source: Source | None = None) -> Embedder:
    """Returns the embedder of a source, or the configured one."""
    source = source or configured_source()
    if endpoint := source.endpoint():
        # Each process has its own, since a forked worker that shared its parent's connections could read another's
        # reply.
        return _resident.get((endpoint, os.getpid()), lambda: _remote(endpoint))
    folder = _built(source.model, settings.MODEL_DIR)
    threads = settings.INFERENCE_THREADS
    return _resident.get((folder, threads), lambda: _local(folder, threads))


def embedder_identity() -> str:
    """Returns the identity of `get_embedder()`, without loading the model or calling the endpoint."""
    if endpoint := configured_source().endpoint():
        return endpoint.identity
    return _identity(_built(settings.EMBEDDING_MODEL, settings.MODEL_DIR))


@cache
def _identity(folder: Path) -> str:
    return Manifest.read(folder).identity


@cache
def _built(name: str, model_dir: Path) -> Path:
    """Returns the built model's folder.

    It is cached, so that the identity stays that of the loaded model if a local folder changes meanwhile.
    """
    return prepare_model(name, "embedder", model_dir)


def _local(folder: Path, threads: int) -> Embedder:
    # A process that never embeds does not pay for onnxruntime.
    from keepwell.language.inference.local import LocalEmbedder
    from keepwell.language.inference.runtime import Model

    return LocalEmbedder(Model(folder, threads=threads))


def _remote(endpoint: Endpoint) -> Embedder:
    from keepwell.language.inference.remote import RemoteEmbedder

    return RemoteEmbedder(endpoint)
