"""Gives each of several facts that share a subject or a verb a clause of its own, so that either can end alone."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.writing.extraction.local.changes import employer_and_job
from keepwell.writing.extraction.local.grammar import (
    SUBJECTS,
    Clause,
    is_finite,
    next_verb,
    read_clause,
    written,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_STATES = word_set("live work speak play like love enjoy hate own use study have be move prefer drive")
_MOST_LISTED = 6


def split(doc: Doc) -> list[str]:
    """Returns the clauses of "I live in Ghent and work at Korvo" or "I speak Czech and Tamil". Most have only one."""
    clause = read_clause(doc)
    if not clause or clause.modal:
        return [doc.text]
    for joiner in clause.rest[1:-1] if clause.lemma in _STATES else ():
        first = next_verb(joiner) if joiner.lower_ == "and" else None
        is_state = first is not None and (first.lemma_ in _STATES or first.lower_ == "allergic")
        if is_state and (second := completed(doc, joiner.i + 1)):
            return [written(doc[: joiner.i]), second]
    return employer_and_job(doc.text) or _listed(clause) or [doc.text]


def completed(doc: Doc, start: int) -> str | None:
    """Returns the words from `start` on with the subject that they share with those before, if that is beyond doubt."""
    clause = read_clause(doc)
    first = next_verb(doc[start - 1]) if start < len(doc) else None
    if not clause or first is None or clause.verb.i >= start or not _is_simple(clause, start):
        return None
    rest = written(doc[start:])
    if _is_own_verb(first, clause):
        return f"{written(clause.who)} {rest}"
    if clause.lemma == "be" and not clause.helpers and _is_second_complement(first, clause):
        return f"{written(doc[: clause.verb.i + 1])} {rest}"
    return None


def _is_simple(clause: Clause, end: int) -> bool:
    """Tells whether later words can only go with its subject, as they need not in "I want to move and work there"."""
    rest = clause.doc[clause.verb.i + 1 : end]
    has_other_verb = any(is_finite(word) or word.tag_ == "VB" or word.dep_ in SUBJECTS for word in rest)
    return not (clause.modal or has_other_verb or (clause.negated and clause.lemma != "be"))


def _is_own_verb(word: Token, clause: Clause) -> bool:
    if word.tag_ in ("VBP", "VB"):
        return clause.by_speaker and clause.tense != "past"
    if word.tag_ == "VBZ":
        return not clause.by_speaker
    # The tagger takes "work" for a noun in "I live in Ghent and work at Korvo".
    is_placed = any(after.pos_ == "ADP" for after in word.doc[word.i + 1 : word.i + 2])
    return word.tag_ in ("VBD", "MD") or (word.lemma_ in ("live", "work") and is_placed)


def _is_second_complement(word: Token, clause: Clause) -> bool:
    """Tells "I am vegan and allergic to nuts" from "I am allergic to nuts and sesame"."""
    noun = word.head if word.pos_ == "DET" else word
    goes_with_verb = noun.head == clause.verb or (noun.head.head == clause.verb and noun.head.dep_ != "prep")
    describes = word.pos_ == "ADJ" and word.dep_ != "amod"
    return describes or (goes_with_verb and (word.tag_ in ("VBG", "VBN") or word.lower_ in ("a", "an")))


def _listed(clause: Clause) -> list[str]:
    """Only allergies and languages are parted, since in "I hate mac and cheese" the words belong together."""
    is_allergy = clause.rest.text.startswith("allergic to ")
    if clause.tense != "present" or not (is_allergy or clause.lemma == "speak"):
        return []
    start = clause.verb.i + (3 if is_allergy else 1)
    listed = clause.doc[start:].text
    items = re.split(r",? and |, ", listed)
    if " and " not in listed or len(items) > _MOST_LISTED or any(" " in item for item in items):
        return []
    return [f"{written(clause.doc[:start])} {item}" for item in items]
