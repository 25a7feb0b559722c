"""What a built model's folder holds, and what running the model needs to know."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, Self

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"

Role = Literal["embedder", "classifier"]


@dataclass(frozen=True)
class Manifest:
    identity: str
    outputs: int  # an embedder's dimensions, or a classifier's labels
    window: int  # in tokens, special ones included
    lower_case: bool
    query_prompt: str
    passage_prompt: str

    @classmethod
    def read(cls, folder: Path) -> Self:
        return cls(**json.loads((folder / MANIFEST).read_bytes()))

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=2))
