"""Marks each message with the model for its language. The multilingual model is loaded only when it is needed."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from keepwell.language.inference.model_cache import ModelCache
from keepwell.language.inference.prepare import prepare
from keepwell.language.marking.framing import Message
from keepwell.language.marking.marker import Marker, recipe_of
from keepwell.language.marking.marks import Mark

ENGLISH = Path(__file__).with_name("weights") / "english.safetensors"
MULTILINGUAL = ENGLISH.with_stem("multilingual")
IDLE_SECONDS = 600

_resident = ModelCache[Marker](idle_seconds=IDLE_SECONDS)


class Marked(NamedTuple):
    marks: list[Mark]
    foreign: bool


def prepare_markers() -> None:
    for weights in (ENGLISH, MULTILINGUAL):
        prepare(recipe_of(weights), settings.MODEL_DIR)


def mark(messages: Sequence[Message], *, checkpoint: Callable[[], None]) -> list[Marked]:
    """The English model reads every message, and says which are in another language."""
    if not messages:
        return []
    english = _marker(ENGLISH)
    tagged = english.tag(messages, checkpoint)
    marked = [Marked(one.marks(english.leaning), foreign=False) for one in tagged]
    if foreign := [index for index, one in enumerate(tagged) if one.is_foreign]:
        multilingual = _marker(MULTILINGUAL)
        tagged = multilingual.tag([messages[index] for index in foreign], checkpoint)
        for index, one in zip(foreign, tagged, strict=True):
            marked[index] = Marked(one.marks(multilingual.leaning), foreign=True)
    return marked


def _marker(weights: Path) -> Marker:
    model_dir = settings.MODEL_DIR
    return _resident.get((weights, model_dir), lambda: Marker(weights, model_dir, threads=settings.INFERENCE_THREADS))
