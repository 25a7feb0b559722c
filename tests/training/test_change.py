"""The labelled pairs are well formed."""

from pathlib import Path

import pytest

from training.change import examples
from training.change.examples import Pair

FILES = sorted(Path(examples.__file__).parent.glob("*/*.txt"))


def read(tmp_path, text):
    (tmp_path / "batch.txt").write_text(text, encoding="utf-8")
    return examples.read(tmp_path / "batch.txt")


def test_each_later_statement_is_paired_with_its_groups_memory(tmp_path):
    pairs = read(tmp_path, "MEMORY: I row.\nsame: note: I row\napart: I sail\n\nMEMORY: I weld.\nreplaces: I quit\n")

    assert pairs == [
        Pair("I row.", "note: I row", "same"),
        Pair("I row.", "I sail", "apart"),
        Pair("I weld.", "I quit", "replaces"),
    ]


@pytest.mark.parametrize(("line", "cause"), [("same: I row", "start with its MEMORY"), ("ends: I row", "one of")])
def test_a_fault_is_named_with_its_line(tmp_path, line, cause):
    with pytest.raises(ValueError, match=f"batch.txt:3: .*{cause}"):
        read(tmp_path, f"MEMORY: I row.\n\n{line}\n")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_batch_has_every_label(path):
    assert {pair.label for pair in examples.read(path)} == set(examples.LABELS)
