"""Trains, calibrates and exports the models that decide what is worth keeping. training/README.md has the command."""

import argparse
import json
import logging
import random
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path

import torch

from keepwell.language import marking
from keepwell.language.inference.tokenizer import Tokenizer
from keepwell.language.marking.marks import COLUMNS, Leaning
from training.encoder import Encoder
from training.keep import calibrating, examples, public_sets
from training.keep.examples import Example
from training.keep.lessons import Lesson, language_lessons_of, lessons_of, strung_together, varied
from training.keep.tuning import tune

HERE = Path(__file__).parent
SEED = 1
LANGUAGE_EXAMPLES = 3500
"""The English model sees so many messages in other languages, to learn which ones to pass on."""
STRUNG_EXAMPLES = 1000
REVISED_LESSONS = 4000
REVISION_RATE = 2.5e-4


@dataclass(frozen=True)
class Course:
    base: str
    revision: str
    learning_rate: float
    epochs: int
    english_share: float
    """The share of the English examples that it learns from."""


COURSES = {
    "english": Course(
        base="sentence-transformers/all-MiniLM-L12-v2",
        revision="a50ef00143b4d5391434df20ae11632588ac25be",
        learning_rate=1.2e-3,
        epochs=3,
        english_share=1.0,
    ),
    "multilingual": Course(
        base="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        learning_rate=7e-4,  # at twice this rate, this base learns nothing
        epochs=3,
        english_share=0.2,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.keep", description=__doc__)
    parser.add_argument("public", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--only", choices=COURSES, help="train this model and not the other")
    parser.add_argument("--output", type=Path, default=Path(marking.__file__).with_name("weights"))
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    arguments.output.mkdir(parents=True, exist_ok=True)
    for name in [arguments.only] if arguments.only else COURSES:
        weights = arguments.output / f"{name}.safetensors"
        train(name, arguments.public, weights)
        print(name, calibrate(name, arguments.public, weights))


def train(name: str, public: Path, weights: Path) -> None:
    course = COURSES[name]
    torch.manual_seed(SEED)
    shuffler = random.Random(SEED)
    encoder = Encoder(course.base, course.revision, outputs=COLUMNS)
    lessons = _lessons(name, public, encoder.tokenizer, shuffler)
    tune(encoder, lessons, epochs=course.epochs, rate=course.learning_rate, shuffler=shuffler)
    if name == "english":
        revise(encoder, lessons, shuffler)
    encoder.save(weights)


def revise(encoder: Encoder, lessons: list[Lesson], shuffler: random.Random) -> None:
    """Ends with messages that hold several plain facts, which the model would otherwise take for pasted text."""
    plain = [example for path in sorted((HERE / "written").glob("plain-*.txt")) for example in examples.read(path)]
    revision = shuffler.sample(lessons, REVISED_LESSONS)
    for example in varied(strung_together(plain, STRUNG_EXAMPLES, shuffler), shuffler):
        revision += lessons_of(example, encoder.tokenizer, foreign=False)
    tune(encoder, revision, epochs=1, rate=REVISION_RATE, shuffler=shuffler)


def calibrate(name: str, public: Path, weights: Path) -> dict[str, dict[str, float]]:
    """Writes the settings beside the weights, and returns the rates on examples that were not trained on."""
    _write_settings(name, weights, Leaning(0, 0, 0))
    marker = calibrating.load(weights)
    sets = {"written": _calibration(name)}
    if name == "english":
        sets |= {source: public_sets.labelled(source, public, held_out=True) for source in public_sets.FILES}
    tagged = {source: calibrating.tag(marker, held_out) for source, held_out in sets.items()}
    leaning = calibrating.best_leaning([*chain(*sets.values())], [*chain(*tagged.values())])
    _write_settings(name, weights, leaning)
    return {source: calibrating.measure(sets[source], tagged[source], leaning) for source in sets}


def _write_settings(name: str, weights: Path, leaning: Leaning) -> None:
    settings = {"base": COURSES[name].base, "revision": COURSES[name].revision, "leaning": asdict(leaning)}
    weights.with_suffix(".json").write_text(json.dumps(settings, indent=2) + "\n")


def _calibration(name: str) -> list[Example]:
    return examples.read(HERE / "calibration" / f"{name}.txt")


def _lessons(name: str, public: Path, tokenizer: Tokenizer, shuffler: random.Random) -> list[Lesson]:
    """Returns what to train on. No example has the words of a calibration example."""
    english = [one for source in public_sets.FILES for one in public_sets.labelled(source, public, held_out=False)]
    others: list[Example] = []
    for path in sorted((HERE / "written").glob("*.txt")):
        (others if path.name.startswith("languages-") else english).extend(examples.read(path))
    if name == "multilingual":
        english = [example for example in english if example.role != "friend"]
    held_out = {example.text.casefold() for example in _calibration(name)}
    english = varied([example for example in english if example.text.casefold() not in held_out], shuffler)
    others = varied([example for example in others if example.text.casefold() not in held_out], shuffler)
    lessons = []
    for example in shuffler.sample(english, round(COURSES[name].english_share * len(english))):
        lessons += lessons_of(example, tokenizer, foreign=False)
    if name == "english":
        for example in shuffler.sample(others, LANGUAGE_EXAMPLES):
            lessons += language_lessons_of(example, tokenizer)
    else:
        for example in others:
            lessons += lessons_of(example, tokenizer, foreign=True)
    return lessons


if __name__ == "__main__":
    main()
