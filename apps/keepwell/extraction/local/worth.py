"""Decides whether a clause says something that is worth keeping."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import TYPE_CHECKING

from keepwell.extraction.local import lexicon
from keepwell.extraction.local.grammar import NOUNS, SUBJECTS, Clause
from keepwell.extraction.local.lexicon import words

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span, Token


class Verdict(Enum):
    KEEP = auto()
    CHATTER = auto()
    REQUEST = auto()
    """Not a fact, but it may presume some."""
    DETAIL = auto()
    """It has content, but is about the speaker only through what was said before."""


_HELP = (
    r"(?:advice|tips?|suggestions?|recommendations?|ideas?|inspiration|information|info|guidance|help|assistance"
    r"|resources|options|ways|examples?|insights?|opinions?|feedback|clarification|questions?|recipes?)"
)
_WANT = r"(?:want(?:ed)?|need|would (?:\w+ )?(?:like|love|prefer)|(?:am|are|was) (?:\w+ )?(?:looking|hoping|trying))"
_REQUEST = re.compile(
    rf"\b(?:wonder(?:ing|ed)?|curious|not (?:\w+ )?sure|unsure|{_WANT} (?:you|to (?:know|ask|understand|hear|see if"
    rf"|make sure|confirm|check|clarify|figure out|decide|(?:learn|know|explore) more|find out|get a better))"
    rf"|(?:{_WANT}|could use|have|open to|appreciate)(?: for| to (?:find|get))?(?: [\w-]+){{0,4}} {_HELP}"
    r"|interested in (?:learning|hearing|knowing) more)\b",
    re.I,
)
# Said to an assistant, these ask it to act now.
_ERRAND = re.compile(
    rf"\b(?:{_WANT}|will|would)(?: \w+ly| just| also| rather| not)*(?: to)? (?:cancel|change|modify|upgrade|downgrade"
    r"|update|add|remove|proceed|pay|use|book|rebook|return|exchange|switch|keep|go (?:with|ahead)|speak|talk|apply"
    r"|reschedule|transfer|have (?:it|them|the)|make (?:a|some) (?:change|reservation|booking)|get a refund|leave)"
    rf"|\b(?:would (?:\w+ )?(?:like|prefer)|need|want) (?:an?|the|some|this|it|that|them|all)\b",
    re.I,
)
_CHATTER = re.compile(
    r"^(?:I|we) (?:(?:am|are|was|do|will|would|have|\w+ly|so|just|also|can|not) )*"
    r"(?:appreciate|thank|agree|apologi[sz]e|understand|bet|wish|hope (?!to)|glad|sorry|see (?:what|how|that|your)"
    r"|know (?:what|how|that|it|the)|guess|suppose|imagine|believe (?:that|it|we)|confirm|meant?|forgot to|sure"
    r"|(?:like|love) (?:the (?:idea|sound|way|suggestion)|how|that|those|these|this idea)|no idea|heard?"
    r"|check (?:\w+ )?out|look into|keep (?:\w+ ){1,3}(?:in mind|posted|updated)|give (?:[\w-]+ ){1,5}a (?:try|shot|go)"
    r"|make sure|let you|be (?:sure|back|right back|there|here)|here (?:for|to|if)|take a look|get back|try (?:out )?th[eo]se)\b"
    r"|^(?:I|we) (?:do|did|can) not (?:\w+ly )?(?:know|remember|recall|understand|see|think|believe|mind|get it|realize)\b"
    r"|^(?:thank|let|please|congrat|good luck|glad|sorry|hope|no (?:problem|worries)|talk|see you|take care)"
    r"|\b(?:have to|need to|got to|must) (?:go|run|leave|dash)\W*$"
    r"|\b(?:in front of me|on hand|handy|with me (?:right now|at the moment)|a (?:headache|cold)|be right back)\b",
    re.I,
)
_PASSING = re.compile(
    r"^I (?:am|feel) (?:(?:feeling|so|really|very|a bit|a little|just|kind of|pretty|quite|still|super|not) )*"
    r"(?:tired|sleepy|exhausted|hungry|bored|confused|frustrated|annoyed|upset|disappointed|in a (?:hurry|rush)|running late"
    r"|on (?:my|the) way|(?:heading|going|off) (?:out|home|to (?:bed|sleep))|(?:having|eating) (?:lunch|dinner|breakfast))\b"
    r"(?! (?:all the time|every|whenever|after))",
    re.I,
)
_CONDITIONAL = re.compile(r"^(?:if|unless|maybe|perhaps|hopefully|what if)\b|\b(?:would|could|might) have\b", re.I)
_LASTING = words("always never usually often every allergic")
_DUMMY_VERBS = words("be seem feel take sound look")


def is_specific(word: Token) -> bool:
    lemma = word.lemma_.lower()
    if word.lower_ in lexicon.FUNCTION_WORDS or not any(character.isalnum() for character in word.text):
        return False
    if word.pos_ in NOUNS or word.pos_ == "X":
        return lemma not in lexicon.VAGUE_NOUNS and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    if word.pos_ == "VERB":
        return lemma not in lexicon.VAGUE_VERBS and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    if word.pos_ == "ADJ":
        return lemma not in lexicon.VAGUE_ADJECTIVES and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    return word.pos_ == "NUM" and word.lower_ != "one"


def substance(span: Doc | Span) -> float:
    """How much it says. Things and figures count for more than actions and qualities."""
    return sum(1 if word.pos_ in (*NOUNS, "NUM", "X") else 0.5 for word in span if is_specific(word))


def judge(doc: Doc, clause: Clause | None, *, to_assistant: bool, dated: bool) -> Verdict:
    said = {word.lower_ for word in doc}
    text = re.sub(r"^I (?:think|guess|suppose) (?:that )?(?=(?:I|we) )", "", doc.text)
    if _CONDITIONAL.search(text) or _PASSING.search(text):
        return Verdict.CHATTER
    if _REQUEST.search(text) or (to_assistant and _is_errand(text, said, dated=dated)):
        return Verdict.REQUEST
    if _CHATTER.search(text):
        return Verdict.CHATTER
    if clause is None:
        order = any(word.dep_ == "ROOT" and word.tag_ == "VB" for word in doc)
        if order or said & lexicon.SECOND_PERSON:
            return Verdict.REQUEST if to_assistant else Verdict.CHATTER
        return Verdict.DETAIL if substance(doc) >= 1 else Verdict.CHATTER
    weight = substance(doc)
    if said & lexicon.SECOND_PERSON:
        if to_assistant:
            return Verdict.REQUEST
        if not clause.by_speaker or weight < 2 or "your" in said:
            return Verdict.CHATTER
    if clause.modal in ("would", "could", "might", "should", "may") and not _is_wish(clause):
        return Verdict.CHATTER
    if not said & lexicon.FIRST_PERSON:
        return Verdict.DETAIL if weight >= 1 and clause.modal != "can" else Verdict.CHATTER
    return _about_speaker(clause, said, weight + 0.5 * dated, to_assistant=to_assistant)


def _is_errand(text: str, said: set[str], *, dated: bool) -> bool:
    return bool(_ERRAND.search(text)) and not dated and not said & _LASTING


def _is_wish(clause: Clause) -> bool:
    return clause.by_speaker and clause.lemma in ("love", "like", "prefer")


def _about_speaker(clause: Clause, said: set[str], weight: float, *, to_assistant: bool) -> Verdict:
    own = clause.by_speaker or any(word.lower_ in ("my", "our") for word in clause.who)
    general = not said & lexicon.SINGULAR and clause.tense != "past"
    if general and not to_assistant and (not own or "all" in clause.helpers or clause.modal or clause.lemma == "need"):
        return Verdict.CHATTER  # "we" and "us" as in "people"
    if re.match(r"I (?:\w+ly )?(?:think|feel like|believe|know) (?!I\b|my\b|we\b)", clause.doc.text):
        return Verdict.DETAIL if weight >= 2 and not to_assistant else Verdict.CHATTER
    if not own:
        return Verdict.KEEP if weight >= 1.5 or (weight >= 1 and substance(clause.who) >= 0.5) else Verdict.CHATTER
    intends = clause.modal == "will" or bool(re.match(r"I think", clause.doc.text))
    if intends:
        return Verdict.KEEP if weight >= (2.5 if to_assistant else 1.5) else Verdict.CHATTER
    # "I am diabetic" and "I smoke" are short, and say a lot.
    brief = len(clause.doc) < 8 and weight > 0 and not said & {"it", "that", "this", "so"}
    return Verdict.KEEP if weight >= 1 or brief else Verdict.CHATTER


def dangling(doc: Doc) -> list[Token]:
    """The words that point at something outside the clause."""
    found = []
    for word in doc:
        earlier = [other for other in doc[: word.i] if other.pos_ in NOUNS and other.lemma_ not in lexicon.TIMES]
        if word.lower_ in lexicon.HE_OR_SHE:
            loose = not any(other.pos_ == "PROPN" or is_animate(other) for other in earlier)
        elif word.lower_ in lexicon.THEY or word.lower_ in ("it", "its"):
            loose = not earlier and not _is_dummy(word)
        elif word.lower_ in lexicon.DEMONSTRATIVES:
            alone = word.tag_ == "DT" and word.dep_ != "det"
            vague = word.dep_ == "det" and word.head.lemma_ not in lexicon.TIMES and not is_specific(word.head)
            loose = (alone or vague) and not earlier
        elif word.lower_ in ("one", "ones"):
            loose = word.dep_ != "nummod" and not earlier and not any(c.lower_ == "of" for c in word.rights)
        else:
            loose = (
                word.lower_ == "there"
                and word.dep_ == "advmod"
                and not earlier
                and word.nbor(-1 if word.i else 0).lower_ != "out"
            )
        if loose:
            found.append(word)
    return found


def is_animate(noun: Token) -> bool:
    return noun.lemma_.lower() in lexicon.PEOPLE or noun.lemma_.lower() in lexicon.PETS


def _is_dummy(it: Token) -> bool:
    """As in "it is hard to sleep"."""
    if it.lower_ != "it" or it.dep_ not in SUBJECTS or it.head.lemma_ not in _DUMMY_VERBS:
        return False
    return any(child.dep_ in ("xcomp", "ccomp") for child in it.head.rights)
