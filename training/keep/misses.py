"""Prints what a tuned model gets wrong in a file of labelled messages, and then its rates."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from training.keep import examples
from training.keep.examples import Example, Mark
from training.keep.model import Tagger
from training.keep.scoring import is_kept, rates
from training.keep.tagging import marks_of


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.keep.misses", description=__doc__)
    parser.add_argument("weights", type=Path, help="a model's .safetensors file, with its .json beside it")
    parser.add_argument("batch", type=Path, help="messages that the model was not trained on")
    arguments = parser.parse_args()
    batch = examples.read(arguments.batch)
    found = find_marks(arguments.weights, batch)
    for example, marks in zip(batch, found, strict=True):
        if marks and not example.marks:
            print(f"junk: {example.text!r}")
        for wanted in example.marks:
            if not is_kept(wanted, marks):
                print(f"missed: {example.text[wanted.start : wanted.end]!r} in {example.text!r}")
    print(rates(batch, found))


def find_marks(weights: Path, batch: Sequence[Example]) -> list[list[Mark]]:
    settings = json.loads(weights.with_suffix(".json").read_text())
    tagger = Tagger(settings["base"], settings["revision"])
    tagger.load(weights)
    encoded = map(tagger.encode, batch)
    return [marks_of(one.example, one.offsets, tagger.logits(one), caution=settings["caution"]) for one in encoded]


if __name__ == "__main__":
    main()
