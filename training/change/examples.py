"""Reads labelled pairs in the format of LABELS.md. Run it on files to check them and count their labels."""

import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

LABELS = ("replaces", "implies", "unsure", "same", "apart")


@dataclass(frozen=True)
class Pair:
    memory: str
    later: str
    label: str


def read(path: Path) -> list[Pair]:
    """Returns the file's pairs. An error names its line."""
    pairs = []
    memory = ""
    for number, line in enumerate(path.read_text(encoding="utf-8").split("\n"), 1):
        label, _, text = line.partition(": ")
        if not line:
            memory = ""
        elif label not in ("MEMORY", *LABELS) or not text.strip():
            raise ValueError(f"{path}:{number}: A line must start with MEMORY or one of {LABELS}, and have a text.")
        elif label == "MEMORY":
            memory = text
        elif not memory:
            raise ValueError(f"{path}:{number}: A group must start with its MEMORY.")
        else:
            pairs.append(Pair(memory, text, label))
    return pairs


if __name__ == "__main__":
    for name in sys.argv[1:]:
        found = read(Path(name))
        labels = Counter(pair.label for pair in found)
        print(f"{name}: {len(found)} pairs, {len({pair.memory for pair in found})} memories, {dict(labels)}")
