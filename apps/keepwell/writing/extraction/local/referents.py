"""Finds the words of a clause that point outside it, and whom "he" or "she" means where only one person can be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.store.memories.relations import Mention
from keepwell.writing.extraction.local import lexicon
from keepwell.writing.extraction.local.grammar import NOUNS, SUBJECTS, is_animate, is_specific
from keepwell.writing.extraction.local.mentions import is_name, mention, name_of, referent
from keepwell.writing.extraction.local.voice import Voice

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_WOMEN = word_set("wife girlfriend mother mom mum sister daughter aunt niece grandmother grandma granddaughter")
_MEN = word_set("husband boyfriend father dad brother son uncle nephew grandfather grandpa grandson")


@dataclass(frozen=True)
class Referent:
    position: int
    """The place of the pronoun in its clause."""
    words: str
    """What stands in for it."""
    entity: Mention


def loose_words(doc: Doc | None) -> list[Token]:
    """Returns the words that point at something outside the clause."""
    loose = []
    has_person = False
    has_thing = False
    for word in doc or ():
        if word.lower_ in lexicon.HE_OR_SHE:
            is_loose = not has_person
        elif word.lower_ in lexicon.THEY:
            is_loose = not (has_thing or has_person)
        else:
            is_loose = not has_thing and _points_at_a_thing(word)
        if is_loose:
            loose.append(word)
        is_subject = word.dep_ in SUBJECTS and word.pos_ != "PRON"
        has_person = has_person or is_animate(word) or is_name(word) or is_subject
        could_be_person = is_animate(word) or is_subject
        has_thing = has_thing or (word.pos_ in NOUNS and is_specific(word) and not could_be_person)
    return loose


def _points_at_a_thing(word: Token) -> bool:
    following = word.doc[word.i + 1 : word.i + 2]
    if word.lower_ == "it":
        # It means nothing in "it is hard to sleep" or "I hate it when they call".
        clauses = (child for child in word.head.rights if child.i > word.i)
        return not any(child.dep_ in ("xcomp", "ccomp", "advcl") for child in clauses)
    if word.lower_ in lexicon.DEMONSTRATIVES | {"both"}:
        if word.dep_ == "det":
            return word.head.lemma_.lower() not in lexicon.TIMES and word.lower_ in ("that", "those")
        return word.dep_ != "appos" and all(after.pos_ in ("AUX", "PUNCT", "ADP", "VERB") for after in following)
    return word.lower_ == "its" or (word.lower_ == "there" and word.dep_ != "expl")


def can_resolve(loose: Sequence[Token]) -> bool:
    """ "Her" is left alone, since "I got her binoculars" has two readings."""
    return loose[0].lower_ != "her" and all(word.lower_ in lexicon.HE_OR_SHE for word in loose)


def speaks_of_anyone(docs: Sequence[Doc], voice: Voice) -> bool:
    return any(_person(word, voice) for doc in docs for word in doc)


def resolve(pronoun: Token, earlier: Sequence[Doc], voice: Voice) -> Referent | None:
    """Looks in the latest of the earlier sentences that speaks of anyone."""
    unlike = _MEN if pronoun.lower_ in ("she", "her") else _WOMEN
    for doc in reversed(earlier):
        people = {one.key: (word, one) for word in doc if (one := _person(word, voice))}
        if not people:
            continue
        fitting = [(word, one) for word, one in people.values() if not _has_role(word, unlike)]
        if len(fitting) != 1:
            return None
        [(word, person)] = fitting
        words = person.name.replace(f"{voice.entity}'s ", f"{voice.name}'s ")
        if not (is_name(word) or "'s " in words or name_of(word)):
            return None  # "the doctor" would say no more than the pronoun does
        return Referent(pronoun.i, words + ("'s" if pronoun.tag_ == "PRP$" else ""), person)
    return None


def _person(word: Token, voice: Voice) -> Mention | None:
    is_role = is_animate(word) and word.tag_ != "NNS" and word.dep_ != "compound"
    if not (is_role or is_name(word)) or word.text in (voice.speaker, voice.listener):
        return None
    found = referent(word, mention(voice.entity, "person"))
    return found if found and (found.type in ("person", "animal") or word.dep_ in SUBJECTS) else None


def _has_role(word: Token, roles: frozenset[str]) -> bool:
    """A name has the role that stands just before it, as in "my sister Ana"."""
    return any(near.lower_ in roles for near in word.doc[max(0, word.i - 1) : word.i + 1])
