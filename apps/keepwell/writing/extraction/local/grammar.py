"""Reads the subject, the verb and the tense of a clause, and inflects verbs."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from keepwell.core.text import word_set
from keepwell.writing.extraction.local.lexicon import (
    AUXILIARIES,
    FUNCTION_WORDS,
    LIGHT_NOUNS,
    MODALS,
    PEOPLE,
    PETS,
    WORKPLACE,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token

SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
NOUNS = ("NOUN", "PROPN")
_ADVERBS = word_set("not never no longer also just still now both all always often really even already kind sort of")
_ACTORS = PEOPLE | PETS | WORKPLACE
_SAME_IN_THE_PAST = word_set("quit put set hit cut hurt let shut split")


@dataclass(frozen=True)
class Clause:
    doc: Doc
    subject: Token
    verb: Token
    """The one that carries the meaning, after any auxiliaries."""
    helpers: tuple[str, ...]
    """The auxiliaries and adverbs before the verb, in lower case."""

    @property
    def who(self) -> Span:
        if self.subject.dep_ in ("amod", "compound"):
            return self.doc[: self.verb.i]
        return self.doc[self.subject.left_edge.i : min(self.subject.right_edge.i + 1, self.verb.i)]

    @property
    def by_speaker(self) -> bool:
        return any(word.lower_ in ("i", "we") for word in (self.subject, *self.subject.conjuncts))

    @property
    def lemma(self) -> str:
        return self.verb.lemma_.lower()

    @property
    def rest(self) -> Span:
        return self.doc[self.verb.i + 1 :]

    @property
    def modal(self) -> str:
        return next((word for word in self.helpers if word in MODALS), "")

    @property
    def negated(self) -> bool:
        return bool({"not", "never", "longer"}.intersection(self.helpers))

    @property
    def tense(self) -> Literal["present", "ongoing", "perfect", "past"]:
        first = next((word for word in self.helpers if word in AUXILIARIES), "")
        if first in ("was", "were", "did", "had") or (not first and is_past(self.verb)):
            return "past"
        if self.verb.lower_.endswith("ing") and first:
            return "ongoing"
        return "perfect" if first in ("have", "has") else "present"


def read_clause(doc: Doc) -> Clause | None:
    """The first main clause."""
    subject = next((word for word in doc if _is_main_subject(word)), None)
    if len(doc) > 1 and doc[0].lower_ in ("i", "we") and doc[1].lower_ != "and":
        subject = doc[0]
    if subject is None:
        return _misread(doc)
    # The words after "I" are in a fixed order, which is surer than the parse of a sloppy sentence.
    by_order = subject.lower_ in ("i", "we") and not subject.conjuncts
    verb = next_verb(subject) if by_order else subject.head
    if verb is None or verb.i <= subject.i:
        return None
    if not (verb.lower_.endswith("ing") and verb.is_alpha):
        # A passive is read as "be" with the rest, so that "is based in" and "am based in" come out alike.
        auxiliaries = (word for word in verb.lefts if word.dep_.startswith("aux") and word.i > subject.i)
        verb = next((word for word in auxiliaries if word.lemma_ == "be"), verb)
    while (
        verb.lower_ in AUXILIARIES | {"be", "been"} and (after := next_verb(verb)) is not None and _helps(verb, after)
    ):
        verb = after
    between = doc[subject.i + 1 : verb.i]
    helpers = (word.lower_ for word in between if by_order or not subject.is_ancestor(word))
    return Clause(doc, subject, verb, tuple(helpers))


def _misread(doc: Doc) -> Clause | None:
    """The parser takes "The depot shuts at five" for one long noun phrase."""
    if len(doc) > 3 and doc[0].lower_ in ("the", "my", "our") and not any(is_finite(word) for word in doc):
        for word in doc[2:4]:
            if word.tag_ == "NNS" and word.dep_ == "ROOT" and word.n_rights and word.nbor(-1).lower_ in _ACTORS:
                return Clause(doc, word.nbor(-1), word, ())
    return None


def _is_main_subject(word: Token) -> bool:
    verb = word.head
    if word.dep_ not in SUBJECTS or any(up.dep_ in ("relcl", "acl", "csubj", "pcomp") for up in word.ancestors):
        return False
    return verb.dep_ == "ROOT" or not any(child.dep_ == "mark" or child.tag_ == "WRB" for child in verb.lefts)


def _helps(auxiliary: Token, verb: Token) -> bool:
    if auxiliary.lower_ in MODALS:
        return True
    if auxiliary.lemma_ == "do":
        return verb.tag_ == "VB" or auxiliary.nbor().lower_ == "not"
    if auxiliary.lemma_ == "have":
        return verb.tag_ in ("VBN", "VBD") and verb.dep_ != "amod"
    return verb.tag_ == "VBG" or (verb.lower_.endswith("ing") and auxiliary.dep_ == "aux")


def next_verb(word: Token) -> Token | None:
    """The next word that is not an adverb."""
    for after in word.doc[word.i + 1 :]:
        adverb = after.lower_ in _ADVERBS or (after.pos_ == "ADV" and after.lower_ not in ("like", "back"))
        # The tagger takes some rare verbs for adverbs, but no adverb has an object.
        if not adverb or (after.lower_ not in _ADVERBS and any(child.dep_ == "dobj" for child in after.rights)):
            return after if after.is_alpha else None
    return None


def is_animate(noun: Token) -> bool:
    return noun.lemma_.lower() in PEOPLE or noun.lemma_.lower() in PETS


def is_specific(word: Token) -> bool:
    """Tells whether the word could name something, as "the", "thing" and "Tuesday" cannot."""
    is_content = word.pos_ in (*NOUNS, "X", "VERB", "ADJ", "NUM") and not word.is_stop and not word.is_punct
    return is_content and word.lower_ not in FUNCTION_WORDS and word.lemma_.lower() not in LIGHT_NOUNS


def is_past(verb: Token) -> bool:
    regular = verb.lower_.endswith("ed") and not verb.lower_.endswith("eed")
    return verb.tag_ in ("VBD", "VBN") or regular or verb.lower_ in _SAME_IN_THE_PAST


def is_finite(word: Token) -> bool:
    return word.tag_ in ("VBD", "VBP", "VBZ", "MD")


def third_person(verb: str) -> str:
    if irregular := {"be": "is", "am": "is", "are": "is", "have": "has"}.get(verb):
        return irregular
    if verb in ("has", "was") or re.search(r"[^asu]s$", verb):
        return verb  # it has its ending, unlike "miss", "focus" and "bias"
    if re.search(r"[^aeiou]y$", verb):
        return verb[:-1] + "ies"
    return verb + ("es" if re.search(r"(?:s|x|z|ch|sh|[^o]o)$", verb) else "s")


def gerund(verb: str) -> str:
    if re.search(r"[aeiouy].*ing$", verb):
        return verb  # it has its ending, unlike "bring"
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        return f"{verb}{verb[-1]}ing"
    return re.sub(r"(?<=[^e])e$", "", verb) + "ing"


def written(tokens: Iterable[Token]) -> str:
    return "".join(word.text_with_ws for word in tokens).strip(" ,;:-")


def capitalised(text: str) -> str:
    # "iPhone" and "eBay" stay as they are.
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]
