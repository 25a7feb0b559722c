"""Prints what a tuned model gets wrong in a file of labelled messages, and then its rates."""

import argparse
from pathlib import Path

from training.keep import calibrating, examples
from training.keep.scoring import is_kept, rates


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.keep.misses", description=__doc__)
    parser.add_argument("weights", type=Path, help="a model's .safetensors file, with its .json beside it")
    parser.add_argument("batch", type=Path, help="messages that the model was not trained on")
    arguments = parser.parse_args()
    batch = examples.read(arguments.batch)
    marker = calibrating.load(arguments.weights)
    found = [tagged.marks(marker.leaning) for tagged in calibrating.tag(marker, batch)]
    for example, marks in zip(batch, found, strict=True):
        if marks and not example.marks:
            print(f"junk: {example.text!r}")
        for wanted in example.marks:
            if not is_kept(wanted, marks):
                print(f"missed: {example.text[wanted.start : wanted.end]!r} in {example.text!r}")
    print(rates(batch, found))


if __name__ == "__main__":
    main()
