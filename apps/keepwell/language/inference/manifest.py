"""What a model is built from, what its folder holds, and what running it needs to know."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"

Role = Literal["embedder", "classifier", "tagger"]


@dataclass(frozen=True)
class Recipe:
    name: str
    """A model on the hub, or a local folder."""
    role: Role
    revision: str | None = None
    tuning: Path | None = None
    """A file of low-rank adapters for its linear layers, with a last layer of its own."""


@dataclass(frozen=True)
class Manifest:
    identity: str
    outputs: int  # an embedder's dimensions, or the labels of a classifier or a tagger
    window: int  # in tokens, special ones included
    lower_case: bool
    query_prompt: str
    passage_prompt: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / MANIFEST).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2))
