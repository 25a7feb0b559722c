"""Trains, calibrates and exports the models that decide what is worth keeping. training/README.md has the command."""

import argparse
import json
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from training.keep import examples, public_sets
from training.keep.examples import Example
from training.keep.model import CONTEXT_TOKENS, RANK, SCALE, Tagger
from training.keep.scoring import rates
from training.keep.tagging import ALL_SORTS, marks_of

HERE = Path(__file__).parent
SEED = 1
EPOCHS = 2
CAUTIONS = [step / 4 for step in range(-16, 17)]


@dataclass(frozen=True)
class Recipe:
    base: str
    revision: str
    learning_rate: float
    english_share: float
    """The share of the English examples that it learns from."""
    other_languages: bool


RECIPES = {
    "english": Recipe(
        base="sentence-transformers/all-MiniLM-L12-v2",
        revision="a50ef00143b4d5391434df20ae11632588ac25be",
        learning_rate=1.5e-3,
        english_share=1.0,
        other_languages=False,
    ),
    "multilingual": Recipe(
        base="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        revision="e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        learning_rate=5e-4,  # at the English model's rate, this base learns nothing
        english_share=0.2,
        other_languages=True,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.keep", description=__doc__)
    parser.add_argument("public", type=Path, help="the folder that holds the public sets")
    parser.add_argument("--only", choices=RECIPES, help="train this model and not the other")
    parser.add_argument("--output", type=Path, default=HERE / "tuned")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    for name in [arguments.only] if arguments.only else RECIPES:
        print(name, train(name, arguments.public, arguments.output))


def train(name: str, public: Path, output: Path) -> dict[str, float]:
    """Writes one model's weights and settings, and returns its rates on the calibration examples."""
    recipe = RECIPES[name]
    torch.manual_seed(SEED)
    shuffler = random.Random(SEED)
    calibration = examples.read(HERE / "calibration" / f"{name}.txt")
    lessons = _lessons(recipe, public, calibration, shuffler)
    tagger = Tagger(recipe.base, recipe.revision)
    tagger.tune(lessons, epochs=EPOCHS, learning_rate=recipe.learning_rate, shuffler=shuffler)

    output.mkdir(parents=True, exist_ok=True)
    tagger.save(output / f"{name}.safetensors")
    caution, measured = _calibrate(tagger, calibration)
    settings = {
        "base": recipe.base,
        "revision": recipe.revision,
        "rank": RANK,
        "scale": SCALE,
        "context_tokens": CONTEXT_TOKENS,
        "sorts": ALL_SORTS,
        "caution": caution,
        "examples": len(lessons),
        "calibration": measured,
    }
    (output / f"{name}.json").write_text(json.dumps(settings, indent=2) + "\n")
    return measured


def _lessons(recipe: Recipe, public: Path, calibration: Sequence[Example], shuffler: random.Random) -> list[Example]:
    """Returns the examples to train on. None has the words of a calibration example."""
    english = [example for name in public_sets.FILES for example in public_sets.labelled(name, public)]
    others = []
    for path in sorted((HERE / "written").glob("*.txt")):
        if path.name.startswith("languages-"):
            others += examples.read(path)
        else:
            english += examples.read(path)
    chosen = shuffler.sample(english, round(recipe.english_share * len(english)))
    if recipe.other_languages:
        chosen += others
    held_out = {example.text.casefold() for example in calibration}
    return [example for example in chosen if example.text.casefold() not in held_out]


def _calibrate(tagger: Tagger, calibration: Sequence[Example]) -> tuple[float, dict[str, float]]:
    """Returns the caution at which facts kept most exceed junk kept, and the rates there."""
    encoded = [tagger.encode(example) for example in calibration]
    logits = [tagger.logits(one) for one in encoded]
    measured = {}
    for caution in CAUTIONS:
        pairs = zip(encoded, logits, strict=True)
        found = [marks_of(one.example, one.offsets, rows, caution=caution) for one, rows in pairs]
        measured[caution] = rates(calibration, found)
    best = max(CAUTIONS, key=lambda caution: measured[caution]["facts_kept"] - measured[caution]["junk_kept"])
    return best, measured[best]


if __name__ == "__main__":
    main()
