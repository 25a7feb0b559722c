"""An encoder with low-rank adapters that tags each token of a message, and the loop that tunes it."""

import logging
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForTokenClassification, AutoTokenizer, get_linear_schedule_with_warmup

from training.keep.examples import Example
from training.keep.tagging import ALL_SORTS, NO_TAG, PLACES, Offsets, tags_of

logger = logging.getLogger(__name__)

RANK = 16
SCALE = 2
"""An adapter adds this many times the product of its two matrices to the weights of its layer."""
ADAPTED = ["query", "key", "value", "dense"]
BATCH = 16
MESSAGE_TOKENS = 192
CONTEXT_TOKENS = 24
SORT_WEIGHT = 0.3
"""How much the sort counts in the loss, beside the decision to keep."""


@dataclass(frozen=True)
class Encoded:
    """The end of the message before, then the speaker's role, then the message from the token `first` on."""

    example: Example
    ids: list[int]
    first: int
    offsets: Offsets


class Tagger:
    def __init__(self, base: str, revision: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(base, revision=revision)
        # Dropout is off, because drawing its random masks is slow on a processor.
        encoder = AutoModelForTokenClassification.from_pretrained(
            base,
            revision=revision,
            num_labels=PLACES + len(ALL_SORTS),
            hidden_dropout_prob=0.0,
            attention_probs_dropout_prob=0.0,
        )
        adapters = LoraConfig(task_type="TOKEN_CLS", r=RANK, lora_alpha=SCALE * RANK, target_modules=ADAPTED)
        self.network = get_peft_model(encoder, adapters)

    def save(self, path: Path) -> None:
        """Writes the adapters and the last layer, in 16 bits. The base is not among them."""
        weights = get_peft_model_state_dict(self.network)
        save_file({name: weight.half() for name, weight in weights.items()}, path)

    def load(self, path: Path) -> None:
        set_peft_model_state_dict(self.network, load_file(path))

    def encode(self, example: Example) -> Encoded:
        tokenizer = self.tokenizer
        before = tokenizer.encode(
            example.before.text if example.before else "", add_special_tokens=False, verbose=False
        )
        role = tokenizer.encode(example.role, add_special_tokens=False)
        opening = [tokenizer.cls_token_id, *before[-CONTEXT_TOKENS:], tokenizer.sep_token_id, *role]
        message = tokenizer(example.text, add_special_tokens=False, return_offsets_mapping=True)
        ids = [*opening, *message["input_ids"][:MESSAGE_TOKENS], tokenizer.sep_token_id]
        return Encoded(example, ids, len(opening), message["offset_mapping"][:MESSAGE_TOKENS])

    def tune(self, examples: Sequence[Example], *, epochs: int, learning_rate: float, shuffler: random.Random) -> None:
        encoded = [self.encode(example) for example in examples]
        batches = [batch for _ in range(epochs) for batch in _batches(encoded, shuffler)]
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(weights, lr=learning_rate, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 20, len(batches))
        self.network.train()
        started = time.monotonic()
        losses = []
        for step, batch in enumerate(batches, 1):
            loss = self._loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
            losses.append(loss.item())
            if step % 100 == 0:
                seconds = time.monotonic() - started
                logger.info("Step %d of %d, loss %.3f, %d s", step, len(batches), np.mean(losses[-100:]), seconds)

    def logits(self, one: Encoded) -> NDArray[np.float32]:
        """Returns a row for each token of the message."""
        self.network.eval()
        with torch.inference_mode():
            rows: NDArray[np.float32] = self._forward([one])[0].numpy()
        return rows

    def _forward(self, batch: Sequence[Encoded]) -> list[torch.Tensor]:
        padding = self.tokenizer.pad_token_id
        ids = pad_sequence([torch.tensor(one.ids) for one in batch], batch_first=True, padding_value=padding)
        logits = self.network(input_ids=ids, attention_mask=ids != padding).logits
        return [rows[one.first : one.first + len(one.offsets)] for one, rows in zip(batch, logits, strict=True)]

    def _loss(self, batch: Sequence[Encoded]) -> torch.Tensor:
        """A message's weight grows with the root of its length, so that long ones do not drown short ones."""
        losses = []
        for one, logits in zip(batch, self._forward(batch), strict=True):
            places, sorts = map(torch.tensor, tags_of(one.example, one.offsets))
            place_loss = cross_entropy(logits[:, :PLACES], places, reduction="sum")
            sort_loss = cross_entropy(logits[:, PLACES:], sorts, reduction="sum", ignore_index=NO_TAG)
            losses.append((place_loss + SORT_WEIGHT * sort_loss) / len(places) ** 0.5)
        return torch.stack(losses).mean()


def _batches(encoded: Sequence[Encoded], shuffler: random.Random) -> list[list[Encoded]]:
    """Returns one epoch. A batch holds messages of about one length, so that little of it is padding."""
    by_length = sorted(encoded, key=lambda one: len(one.ids) * shuffler.uniform(0.9, 1.1))
    batches = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    shuffler.shuffle(batches)
    return batches
