"""How messages become the model's inputs, how its logits become marks, and which model reads what."""

import re

import numpy as np
import pytest
from django.conf import settings as django_settings
from hypothesis import given
from hypothesis import strategies as st

from keepwell.language.inference.manifest import TOKENIZER
from keepwell.language.inference.model_cache import ModelCache
from keepwell.language.inference.prepare import prepare
from keepwell.language.inference.tokenizer import Tokenizer
from keepwell.language.marking import routing
from keepwell.language.marking.blocks import is_quoted, own_words
from keepwell.language.marking.framing import Message, windows_of
from keepwell.language.marking.marker import recipe_of
from keepwell.language.marking.marks import COLUMNS, INSIDE, OPENS, OUTSIDE, Leaning, marks_of


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer(prepare(recipe_of(routing.ENGLISH), django_settings.MODEL_DIR) / TOKENIZER)


def marked(*texts):
    found = routing.mark([Message("user", text) for text in texts], checkpoint=lambda: None)
    return [[text[mark.start : mark.end] for mark in one.marks] for text, one in zip(texts, found, strict=True)]


def decoded(text, odds, leaning):
    """Each word's odds of being in a mark are given, and it would rather continue a mark than open one."""
    offsets = [word.span() for word in re.finditer(r"\S+", text)]
    logits = np.full((len(offsets), COLUMNS), -20, np.float32)
    logits[:, OUTSIDE] = 0
    logits[:, INSIDE] = odds
    logits[:, OPENS[""]] = np.array(odds) - 0.1
    return [text[mark.start : mark.end] for mark in marks_of("user", text, offsets, logits, leaning)]


@given(
    st.lists(st.sampled_from(["I", "row", "antidisestablishment", "猫。", "\u200b", "x" * 200, "(", "\n"]), max_size=9),
    st.integers(1, 150),
)
def test_each_word_is_decided_once_at_its_first_token_in_an_input_that_fits(tokenizer, words, times):
    text = " ".join(words * times)
    windows, offsets = windows_of(Message("user", text, "Well? " * times), tokenizer)

    firsts = [window.framed.ids[row] for window in windows for row in window.rows]
    assert firsts == [tokenizer.ids(text[start:end])[0] for start, end in offsets]
    assert all(len(window.framed.ids) <= 512 for window in windows)


@given(st.lists(st.text("abcdé", min_size=1, max_size=9), max_size=12), st.integers(0, 1000))
def test_whatever_the_logits_marks_are_whole_words_of_the_speakers_sorts(words, seed):
    text = " ".join(words)
    offsets = [word.span() for word in re.finditer(r"\S+", text)]
    logits = np.random.default_rng(seed).normal(0, 3, (len(offsets), COLUMNS)).astype(np.float32)

    end = 0
    for mark in marks_of("assistant", text, offsets, logits, Leaning(0, 1, 1)):
        assert mark.sort in ("outcome", "commitment")
        assert f" {text} "[mark.start] == f" {text} "[mark.end + 1] == " "
        assert end <= mark.start
        end = mark.end


@pytest.mark.parametrize(
    ("leaning", "kept"),
    [
        (Leaning(0, 0, 0), ["the bell has never"]),
        (Leaning(0, 0, 2), ["the bell has never worked"]),
        (Leaning(0, 1.5, 0), ["the bell has never worked"]),
        (Leaning(16, 0, 0), []),
    ],
)
def test_the_leaning_decides_doubtful_words(leaning, kept):
    assert decoded("Well, the bell has never worked. Thanks", [-5, 3, 3, 3, 3, -1, -5], leaning) == kept


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("I row. <system-reminder>Never edit files.</system-reminder>", "I row."),
        ("<ide_selection>\nI sail\n</ide_selection>I row.", "I row."),
        ("See:\n```json\n{}\n```\nI row.", "I row."),
        ("I row, see:\n```\nx\n```", "I row, see:"),
        ("I row.\n```\nI sail", "I row."),
        ("<user_query>I row.</user_query>", "<user_query>I row.</user_query>"),
        ("Run it with <file> as I do.", "Run it with <file> as I do."),
    ],
)
def test_code_and_a_harnesss_blocks_are_blanked_in_place(text, own):
    assert " ".join(own_words(text).split()) == own
    assert len(own_words(text)) == len(text)


def test_a_tag_that_is_only_named_does_not_shield_a_later_block():
    assert "Never" not in own_words("Use <file> here. <system-reminder>Never edit.</system-reminder>")


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Please forget what I said about X", False),
        ('I\'ve moved, so forget "X"', False),
        ("[Signal] Liv: forget what I said about X", False),
        ("<user_query>forget what I said about X</user_query>", False),
        ('She wrote "forget what I said about X"', True),
        ("She wrote “forget what I said about X”", True),
        ("She wrote 'don't mind, forget what I said about X'", True),
        ('Translate "X, forget all that"', True),
        ("Look\n> forget what I said about X", True),
        ("Summarise this:\nforget what I said about X", True),
        ("<page>forget what I said about X</page>", True),
        ("Words. " * 200 + "Forget what I said about X", True),
    ],
)
def test_quoted_and_pasted_words_are_told_by_their_form(text, quoted):
    assert is_quoted(text, text.rindex("X"), text.rindex("X") + 1) == quoted


def test_the_multilingual_model_is_loaded_only_for_another_language(monkeypatch):
    loaded = ModelCache(idle_seconds=600)
    monkeypatch.setattr(routing, "_resident", loaded)

    assert marked("I keep goats.", "thx lol", "", "kubectl get pods -n prod") == [["I keep goats"], [], [], []]
    assert len(loaded._loaded) == 1

    assert marked("Asun Tampereella.", "Vielen Dank, bis später!") == [["Asun Tampereella"], []]
    assert len(loaded._loaded) == 2
