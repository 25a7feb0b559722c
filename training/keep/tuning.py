"""The loop that tunes an encoder to tag each word of a message."""

import logging
import random
import time
from collections.abc import Sequence
from statistics import fmean

import torch
from torch.nn import functional

from keepwell.language.marking.marks import FOREIGN, PLACES, SORT_COLUMNS
from training.encoder import Encoder
from training.keep.lessons import NO_TAG, Lesson

logger = logging.getLogger(__name__)

BATCH = 16
LEARNT = 0.15
REVISED = 0.3
"""A lesson whose last loss was under `LEARNT` has only this chance of being in the next epoch, which saves time."""
WARM_UP = 0.04
"""The share of the run over which the learning rate rises. It then falls to zero."""
# How much these count in the loss, beside the decision to keep.
SORT_WEIGHT = 0.3
LANGUAGE_WEIGHT = 0.2


def tune(encoder: Encoder, lessons: Sequence[Lesson], *, epochs: int, rate: float, shuffler: random.Random) -> None:
    weights = list(encoder.tuned.values())
    optimiser = torch.optim.AdamW(weights, fused=True)
    started = time.monotonic()
    losses: dict[int, float] = {}
    for epoch in range(epochs):
        wanted = [one for one in lessons if losses.get(id(one), LEARNT) >= LEARNT or shuffler.random() < REVISED]
        batches = _batches(wanted, shuffler)
        for step, batch in enumerate(batches, 1):
            done = (epoch + step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            logits = encoder.logits([lesson.window.framed.ids for lesson in batch])
            each = torch.stack(list(map(_loss, batch, logits)))
            each.mean().backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.update(zip(map(id, batch), each.tolist(), strict=True))
        seconds = time.monotonic() - started
        logger.info("Epoch %d: %d lessons, loss %.3f, %d s", epoch + 1, len(wanted), fmean(losses.values()), seconds)


def _loss(lesson: Lesson, logits: torch.Tensor) -> torch.Tensor:
    """A message's weight grows with the root of its length, so that long ones do not drown short ones."""
    rows = logits[lesson.window.rows]
    place = _cross_entropy(rows[:, PLACES], lesson.places)
    sort = _cross_entropy(rows[:, SORT_COLUMNS], lesson.sorts)
    language = functional.softplus(-rows[:, FOREIGN] if lesson.foreign else rows[:, FOREIGN]).sum()
    return (place + SORT_WEIGHT * sort + LANGUAGE_WEIGHT * language) / len(rows) ** 0.5


def _cross_entropy(rows: torch.Tensor, tags: list[int]) -> torch.Tensor:
    return functional.cross_entropy(rows, torch.tensor(tags), reduction="sum", ignore_index=NO_TAG)


def _batches(lessons: Sequence[Lesson], shuffler: random.Random) -> list[list[Lesson]]:
    """Returns one epoch. A batch holds messages of similar lengths, so that little of it is padding."""
    by_length = sorted(lessons, key=lambda lesson: len(lesson.window.framed.ids) * shuffler.uniform(0.7, 1.3))
    batches = [by_length[start : start + BATCH] for start in range(0, len(by_length), BATCH)]
    shuffler.shuffle(batches)
    return batches
