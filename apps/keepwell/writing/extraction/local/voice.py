"""Restates a speaker's words in the third person, with absolute dates."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.language.dates import DateSpan
from keepwell.store.memories.relations import USER
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.grammar import (
    SUBJECTS,
    capitalised,
    is_animate,
    is_finite,
    is_past,
    next_verb,
    third_person,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_AS_THEY = {"i": "they", "me": "them", "my": "their", "mine": "theirs"}
_FILLERS = word_set("actually definitely totally literally honestly")
_BEFORE_ANY_DAY = word_set("a an particular typical certain every each")
_BEFORE_A_BARE_DATE = word_set("spent spend since from until till til by for of before after on in to")


@dataclass(frozen=True)
class Voice:
    speaker: str = ""
    listener: str = ""
    """The one other named speaker, if there is just one."""

    @property
    def name(self) -> str:
        return self.speaker or "the user"

    @property
    def entity(self) -> str:
        return self.speaker or USER


def can_restate(doc: Doc, voice: Voice) -> bool:
    """Tells whether every pronoun has a sure replacement. Nothing says who "we" are, so it has none."""
    quoted = _quoted(doc)
    for word in doc:
        if word.i in quoted or _is_part_of_a_name(word):
            continue
        if word.lower_ in lexicon.PLURAL or word.text == "?":
            return False
        if word.lower_ in lexicon.SECOND_PERSON and not voice.listener:
            return False
        if word.lower_ == "i" and not _could_be_verb(next_verb(word)):
            return False
    return True


def _could_be_verb(word: Token | None) -> bool:
    """The tagger takes some rare verbs for nouns."""
    return word is not None and (word.pos_ in ("VERB", "AUX") or (word.is_lower and not word.is_stop))


def restate(doc: Doc, voice: Voice, *, dates: Sequence[DateSpan], meant: Mapping[int, str]) -> str:
    """`meant` gives the words that replace resolved pronouns, by position."""
    said = [word.text for word in doc]
    quoted = _quoted(doc)
    # Once the speaker has been named, "they" can only be the speaker, until somebody else comes up.
    named = False
    owning = False
    others = False
    for word in doc:
        lower = word.lower_
        if word.i in quoted or _is_part_of_a_name(word):
            continue
        if word.i in meant:
            said[word.i] = meant[word.i]
        elif lower == "myself":
            said[word.i] = "themselves" if named or owning else voice.name
        elif lower in _AS_THEY:
            as_they = (named or (owning and lower == "my")) and not others
            owning = True
            said[word.i] = _AS_THEY[lower] if as_they else voice.name + ("" if lower in ("i", "me") else "'s")
            if lower == "i":
                _agree(word, said, plural=as_they)
                named = True
        elif lower in lexicon.SECOND_PERSON:
            said[word.i] = voice.listener + ("'s" if lower in ("your", "yours") else "")
            if lower == "you" and word.dep_ in SUBJECTS and word.head.head.lemma_ not in ("help", "let", "make", "see"):
                _agree(word, said, plural=False)
        elif lower in _FILLERS and word.i and doc[word.i - 1].lower_ != "not":
            said[word.i] = ""
        elif lower == "just" and word.head.i == word.i + 1 and is_past(word.head) and word.head.lemma_ != "want":
            said[word.i] = "" if dates or "recently" in doc.text else "recently"
        elif lower in lexicon.THEY:
            others = True
        elif word.dep_ in SUBJECTS and is_finite(word.head) and _is_somebody_else(word):
            named = False
            owning = False
    if len(doc) > 4 and doc[0].lower_ == "my" and (pair := re.match(r"(\w+(?: \w+)?) and I ", doc[1:].text)):
        # "My wife and I" reads better the other way round.
        end = len(pair[0].split())
        said[: end + 1] = [f"{voice.name} and their {pair[1]}", *[""] * end]
    return _finished(_with_dates(doc, said, dates, quoted))


def _is_somebody_else(word: Token) -> bool:
    return word.pos_ != "PRON" and (is_animate(word) or word.ent_type_ == "PERSON")


def _is_part_of_a_name(word: Token) -> bool:
    if word.i == 0 or word.lower_ not in lexicon.FIRST_PERSON | lexicon.SECOND_PERSON:
        return False
    before = word.nbor(-1)
    if word.text == "I":
        return before.lower_ in ("war", "part", "type", "phase", "level", "chapter")
    hyphenated = word.i + 1 < len(word.doc) and not word.whitespace_ and word.nbor().text == "-"
    mine = word.lower_ == "mine" and before.pos_ in ("DET", "NOUN", "ADJ")
    return hyphenated or mine or word.text == "US" or (word.is_title and before.is_alpha)


def _quoted(doc: Doc) -> set[int]:
    spans = [found.span() for found in re.finditer(r""""[^"]*"|“[^”]*”|(?<!\w)'[^']+'(?!\w)""", doc.text)]
    return {word.i for word in doc for start, end in spans if start <= word.idx < end}


def _agree(subject: Token, said: list[str], *, plural: bool) -> None:
    verb = next_verb(subject)
    if verb is None or (subject.i and subject.nbor(-1).lower_ == "and" and subject.dep_ == "conj"):
        return
    verbs = [verb]
    main = verb.head if verb.dep_ in ("aux", "auxpass") else verb
    for other in main.conjuncts:
        if other.i < verb.i or any(child.dep_ in SUBJECTS for child in other.children):
            continue
        between = subject.doc[verb.i : other.i]
        if (
            not other.n_rights
            or verb.lower_ in lexicon.MODALS
            or (other.tag_ == "VB" and any(one.tag_ == "TO" for one in between))
        ):
            continue
        first = next((child for child in other.lefts if child.dep_ in ("aux", "auxpass")), other)
        if first.tag_ == "VBP" or (first.tag_ == "VB" and main == verb and not is_past(verb)):
            verbs.append(first)
    for word in verbs:
        if plural:
            said[word.i] = {"am": "are", "was": "were"}.get(word.lower_, word.text)
        elif word.lower_ == "were" and subject.lower_ == "you":
            said[word.i] = "was"
        elif not is_past(word) and word.lower_ not in lexicon.MODALS and word.tag_ not in ("VBZ", "VBG", "CC", "TO"):
            told = word.lower_ == "read" and not re.search(r"\b(?:every|often|usually|always|a lot)\b", word.doc.text)
            said[word.i] = word.text if told else third_person(word.lower_)


def _with_dates(doc: Doc, said: list[str], dates: Sequence[DateSpan], quoted: set[int]) -> str:
    pieces = [text + word.whitespace_ for text, word in zip(said, doc, strict=True)]
    for date in dates:
        covered = [word for word in doc if date.span[0] <= word.idx < date.span[1]]
        if not date.relative or not covered or covered[0].i in quoted:
            continue
        first = covered[0]
        last = covered[-1]
        spoken = date.wording
        before = doc[first.i - 1].lower_ if first.i else ""
        owned = last.i + 1 < len(doc) and last.nbor().text == "'s"
        if (first.dep_ in ("compound", "nmod") and last.head.i > last.i) or before in _BEFORE_ANY_DAY:
            continue
        follows_preposition = before in _BEFORE_A_BARE_DATE and first.lower_ not in ("on", "in")
        if owned or first.dep_ == "nsubj" or follows_preposition:
            spoken = re.sub(r"^(?:on|in) ", "", spoken)
        elif before in ("just", "earlier", "later"):
            pieces[first.i - 1] = ""
        for word in covered:
            pieces[word.i] = ""
        pieces[first.i] = spoken + last.whitespace_
    return "".join(pieces)


def _finished(text: str) -> str:
    text = re.sub(r"\bcan not\b", "cannot", " ".join(text.split())).replace(" ,", ",").replace(",,", ",")
    text = re.sub(r"""[ .!…]+(["”']?)$""", r"\1", text).strip(" ,;:-")
    return capitalised(text) + "."
