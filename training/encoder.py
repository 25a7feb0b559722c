"""A BERT encoder in torch, whose own weights are frozen and whose linear layers get low-rank adapters.

It is written out here because `transformers` needs an older `tokenizers` than the product does.
"""

from pathlib import Path

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file
from torch.nn import functional

from keepwell.language.inference.checkpoint import DESCRIPTIONS, WEIGHTS, read_checkpoint
from keepwell.language.inference.manifest import TOKENIZER
from keepwell.language.inference.tokenizer import Tokenizer

RANK = 16
SCALE = 2
"""An adapter adds this many times the product of its two matrices to the weights of its layer."""


class Encoder:
    def __init__(self, base: str, revision: str, *, outputs: int) -> None:
        folder = Path(snapshot_download(base, revision=revision, allow_patterns=[WEIGHTS, *DESCRIPTIONS]))
        self.tokenizer = Tokenizer(folder / TOKENIZER)
        self._shape = read_checkpoint(folder, "tagger")
        self._frozen = load_file(folder / WEIGHTS)
        head = torch.nn.Linear(self._shape.width, outputs)
        self.tuned = {"classifier.weight": head.weight, "classifier.bias": head.bias}
        for name, weight in self._frozen.items():
            if name.startswith("encoder.") and weight.ndim == 2:
                layer = name.removesuffix(".weight")
                self.tuned[f"{layer}.down"] = torch.nn.Linear(weight.shape[1], RANK).weight
                self.tuned[f"{layer}.up"] = torch.zeros(weight.shape[0], RANK, requires_grad=True)

    def save(self, path: Path) -> None:
        """Writes the adapters and the last layer in 16 bits, as `keepwell.language.inference.graph` reads them."""
        scaled = {name: SCALE * weight if name.endswith(".up") else weight for name, weight in self.tuned.items()}
        save_file({name: weight.detach().half() for name, weight in scaled.items()}, path)

    def logits(self, sequences: list[list[int]]) -> tuple[torch.Tensor, ...]:
        """Returns, for each sequence, a row for each token. Only attention sees padding."""
        lengths = list(map(len, sequences))
        present = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
        ids = torch.tensor([token for sequence in sequences for token in sequence])
        positions = present.nonzero()[:, 1] + self._shape.first_position
        states = (
            self._frozen["embeddings.word_embeddings.weight"][ids]
            + self._frozen["embeddings.position_embeddings.weight"][positions]
            + self._frozen["embeddings.token_type_embeddings.weight"][0]
        )
        states = self._normalise(states, "embeddings")
        for number in range(self._shape.layers):
            states = self._layer(states, present, f"encoder.layer.{number}")
        logits = functional.linear(states, self.tuned["classifier.weight"], self.tuned["classifier.bias"])
        return tuple(logits.split(lengths))

    def _layer(self, states: torch.Tensor, present: torch.Tensor, name: str) -> torch.Tensor:
        attended = self._linear(self._attend(states, present, name), f"{name}.attention.output.dense")
        states = self._normalise(states + attended, f"{name}.attention.output")
        expanded = functional.gelu(self._linear(states, f"{name}.intermediate.dense"))
        return self._normalise(states + self._linear(expanded, f"{name}.output.dense"), f"{name}.output")

    def _attend(self, states: torch.Tensor, present: torch.Tensor, name: str) -> torch.Tensor:
        # Each place of the padded batch names its token's row. Padding repeats the row before it, and is masked.
        rows = present.flatten().cumsum(0) - 1
        heads = []
        for part in ("query", "key", "value"):
            padded = self._linear(states, f"{name}.attention.self.{part}").index_select(0, rows)
            heads.append(padded.view(*present.shape, self._shape.heads, -1).transpose(1, 2))
        attended = functional.scaled_dot_product_attention(*heads, attn_mask=present[:, None, None, :])
        return attended.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, present.flatten().nonzero()[:, 0])

    def _linear(self, rows: torch.Tensor, name: str) -> torch.Tensor:
        frozen = functional.linear(rows, self._frozen[f"{name}.weight"], self._frozen[f"{name}.bias"])
        narrow = functional.linear(rows, self.tuned[f"{name}.down"])
        return frozen.addmm_(narrow, self.tuned[f"{name}.up"].T, alpha=SCALE)

    def _normalise(self, rows: torch.Tensor, name: str) -> torch.Tensor:
        scale = self._frozen[f"{name}.LayerNorm.weight"]
        bias = self._frozen[f"{name}.LayerNorm.bias"]
        return functional.layer_norm(rows, scale.shape, scale, bias, self._shape.epsilon)
