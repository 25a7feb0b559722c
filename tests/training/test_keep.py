"""The labelled examples are well formed, and marks survive the way to tags and back. Nothing here needs torch."""

import re
from pathlib import Path

import numpy as np
import pytest

from keepwell.language.marking.marks import ALL_SORTS, COLUMNS, SORT_COLUMNS, Leaning, Mark, marks_of
from training.keep import examples, lessons, public_sets
from training.keep.examples import Example
from training.keep.scoring import rates

FOLDER = Path(examples.__file__).parent
FILES = sorted(FOLDER.glob("*/*.txt"))


def read(tmp_path, text):
    (tmp_path / "batch.txt").write_text(text, encoding="utf-8")
    return examples.read(tmp_path / "batch.txt")


def words_of(example, marks):
    return [(mark.sort + mark.needs, example.text[mark.start : mark.end]) for mark in marks]


def test_marks_are_read_with_their_message_and_the_one_before(tmp_path):
    question, answer, alone = read(
        tmp_path, "A: Any allergies?\nU: <<constraint?|nuts>>,\n  and <<identity|I row>>\nT: ok\n\nU: x << 2 >> 1\n"
    )

    assert (answer.text, answer.before) == ("nuts,\nand I row", question)
    assert words_of(answer, answer.marks) == [("constraint?", "nuts"), ("identity", "I row")]
    assert alone == Example("user", "x << 2 >> 1", (), None)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("I row", "must start with"),
        ("U: <<identity|I row", "not closed"),
        ("U: <<outcome|I row>>", "cannot have the sort 'outcome'"),
        ("U: <<identity?|rowing>>", "message before"),
        ("U: <<identity+|rows>>", "earlier words"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, line, cause):
    with pytest.raises(ValueError, match=f"batch.txt:3: .*{cause}"):
        read(tmp_path, f"U: hello\n\n{line}\n")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_batch_has_messages_to_keep_and_messages_to_leave(path):
    assert {bool(example.marks) for example in examples.read(path)} == {True, False}


@pytest.mark.parametrize("name", public_sets.FILES)
def test_labels_of_a_public_set_hold_none_of_its_text(name):
    line = rf"[0-9a-f]{{12}}(\t\d+ \d+ ({'|'.join(ALL_SORTS)})[+?]?)*\n"

    assert re.fullmatch(f"({line})+", (public_sets.LABELS / f"{name}.tsv").read_text())


def test_marks_come_back_from_their_tags():
    for example in examples.read(FOLDER / "calibration" / "english.txt"):
        offsets = [found.span() for found in re.finditer(r"\w+|\S", example.text)]
        logits = np.zeros((len(offsets), COLUMNS), np.float32)
        for row, place, sort in zip(logits, *lessons.tags_of(example, offsets), strict=True):
            row[place] = 5
            if sort != lessons.NO_TAG:
                row[SORT_COLUMNS.start + sort] = 5

        assert tuple(marks_of(example.role, example.text, offsets, logits, Leaning(0, 0, 0))) == example.marks


def test_two_facts_in_one_mark_are_kept_but_not_apart():
    two = Example("user", "I row and I weld", (Mark(0, 5, "preference", ""), Mark(10, 16, "identity", "")), None)
    chatter = Example("user", "thanks", (), None)

    measured = rates([two, chatter, chatter], [[Mark(0, 16, "identity", "")], [Mark(0, 6, "fact", "")], []])

    assert measured == {"facts_kept": 1, "kept_as_one_mark": 0, "right_sort": 0, "junk_kept": 0.5, "extra_words": 0.312}
