"""Decides whether a clause says something that is worth keeping."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.writing.extraction.local import entity_types, lexicon
from keepwell.writing.extraction.local.grammar import NOUNS, SUBJECTS, Clause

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
    r"|make sure|confirm|check|clarify|figure out|decide|(?:learn|know|explore) more|find out|get a better|dig))"
    rf"|(?:{_WANT}|could use|have|open to|appreciate)(?: for| to (?:find|get))?(?: [\w-]+){{0,4}} {_HELP}"
    r"|interested in (?:learning|hearing|knowing) more)\b",
    re.I,
)
# Said to an assistant, these ask it to act now.
_ERRAND = re.compile(
    rf"\b(?:{_WANT}|will|would)(?: \w+ly| just| also| rather| not)*(?: to)?(?: first)? (?:cancel|change|modify|adjust"
    r"|upgrade|downgrade|update|add|remove|proceed|pay|use|book|rebook|return|exchange|switch|keep|go (?:with|ahead)"
    r"|speak|talk|apply|reschedule|transfer|have (?:it|them|the)|make (?:\w+ ){1,2}(?:changes?|reservation|booking)"
    r"|get a refund|leave|gather|contact|call|reach out|resolve|sort)\b"
    r"|\b(?:would (?:\w+ )?(?:like|prefer)|need|want) (?:an?|the|some|this|it|that|them|all)\b"
    r"|\b(?:hoping for|willing to (?:pay|wait)|(?:fine|okay|ok|happy) with (?:the|that|it))\b",
    re.I,
)
_CHATTER = re.compile(
    r"^(?:I|we) (?:(?:am|are|was|do|will|would|have|\w+ly|so|just|also|can|not) )*"
    r"(?:appreciate|thank|agree|apologi[sz]e|understand|bet|wish|hope (?!to)|glad|sorry|see (?:what|how|that|your)"
    r"|know (?:what|how|that|it|the)|guess|suppose|imagine|believe (?:that|it|we)|confirm|meant?|forgot to|sure"
    r"|(?:like|love) (?:the (?:idea|sound|way|suggestion)|how|that|those|these|this idea)|no idea"
    r"|heard (?:\w+ )?(?:good|great|that)|hear|open to|thought (?!of)"
    r"|check (?:\w+ )?out|look into|keep (?:\w+ ){1,3}(?:in mind|posted|updated|in the loop)|make sure|let you"
    r"|take a look"
    r"|give (?!\w+ing a )(?:[\w-]+ ){1,5}a (?:try|shot|go)|be (?:sure|back|there|here)|here (?:for|to|if)|get back"
    r"|(?:like|love) (?:the|your) (?:[\w-]+ ){0,3}(?:ideas?|suggestions?|tips)|not noticed any"
    r"|try (?:out )?(?:some of )?th[eo]se|(?:been )?doing some research)\b"
    r"|^(?:I|we) (?:do|did|can) not (?:\w+ly )?(?:know|remember|recall|understand|see|think|believe|mind|realize)\b"
    r"|^(?:thank|wish|let|congrat|good luck|glad|sorry|hope|no (?:problem|worries)|talk|see you|take care|th(?:at"
    r"|is) way)"
    r"s?\b|\b(?:have to|need to|got to|must) (?:go|run|leave|dash)\W*$|^(?:neither|none|both|all) of th[eo]se\b"
    r"|\b(?:feels|seems|felt) like (?:it was )?(?:just |only )?yesterday|^there is nothing like"
    r"|\b(?:in front of me|on hand|handy|with me (?:right now|at the moment)|have a (?:headache|cold)\W*$)",
    re.I,
)
_PASSING = re.compile(
    r"^I (?:am|feel) (?:(?:feeling|so|really|very|a bit|a little|just|kind of|pretty|quite|still|super|also|not) )*"
    r"(?:tired|sleepy|exhausted|hungry|bored|confused|frustrated|annoyed|upset|disappointed|unhappy|in a (?:hurry|rush)"
    r"|home\W*$|running late|on (?:my|the) way|(?:heading|going|off) (?:out|home|to (?:bed|sleep))"
    r"|(?:having|eating) (?:lunch|dinner|breakfast))\b(?! (?:all the time|every|whenever|after))",
    re.I,
)
# What is happening at the keyboard, as the chat goes on.
_AT_THE_SCREEN = re.compile(
    r"^I (?:(?:am|have|been|just|still|now|only|accidentally|will|going to) )*"
    r"(?:(?:hit|press|click|tapp?|refresh|reload)(?:ed|ing)? (?:on )?(?:enter|send|(?:\w+ ){0,3}(?:button|link|page))\b"
    r"|(?:see|get|got|gett)(?:ing)? (?:an?|the) (?:\w+ )?(?:spinner|pop-?up|error|screen|button)(?: \w+)?\W*$"
    r"|(?:wait(?:ed|ing)|on hold) (?:for )?(?:\w+ ){1,3}(?:minutes|mins|seconds)\b"
    r"|grab(?:bing)? (?:an?|some) \w+\W*$|(?:a (?:million|billion|thousand)|tons of) things\b)",
    re.I,
)
# A feeling or a hope is worth keeping only for what it is about.
_SOFT = re.compile(
    r"\b(?:excited|stoked|thrilled|happy|grateful|thankful|lucky|blessed|proud|hopeful|confident|ready|concerned|keen"
    r"|determined|motivated|inspired|interested|looking forward|can not wait|hoping|hope|feel|feeling|wants? to|need to"
    r"|ha(?:ve|s) to|trying to (?:be|get|stay|find)|lots of fun"
    r"|would (?:love|like)|always (?:looking|trying|here)|important|going to be|(?:great|good|\w+ing) time|a blast)\b"
)
_MUSING = re.compile(
    r"I (?:\w+ly |still |also |do )?(?:think|feel like|believe|know(?! a (?:bit|little))) (?!I\b|my\b|we\b|that I\b)"
    r"|It is \w+ to (?:think|know|see|hear)"
)
_TAKING_ADVICE = re.compile(
    r"I (?:think I )?will (?:\w+ly |also )*(?:try to|consider|keep|remember|experiment|check)\b"
)
_DURATION = re.compile(
    r"\b(?:for|since) (?:\w+ ){1,4}(?:years?|months?|weeks?)\b|\b(?:once|twice|times) a\b|s (?:ago|back)\b"
)
_CONDITIONAL = re.compile(r"^(?:if|unless|maybe|perhaps|hopefully|what if)\b|\b(?:would|could|might) have\b", re.I)
_UPLIFT = re.compile(
    r"\b(?:worth it|worthwhile|brightens?|inspir(?:es|ed|ing)|motivat(?:es|ed|ing)|reminde?r?s? (?:me|us|of)|joy"
    r"|means? (?:a lot|so much|the world|everything)|keeps? (?:me|us) going|ma[kd]es? (?:me|us) (?:feel|so|happy|smile)"
    r"|best (?:thing|feeling)|warm(?:s|ed) my heart|fulfilling|rewarding|helps? a lot|matters?|paid off"
    r"|(?:my|our) (?:rocks?|motivation)|a smile|fuels?|sounds like|(?:is|was) the best\W*$)\b"
    r"|^(?:Seeing|Watching|Being|Having|Talking|Playing|Finding|Knowing)\b.* (?:is|was) (?:\w+ )?(?:awesome|great"
    r"|amazing)"
    r"|^It (?:is|was|felt|feels|has been) (?:\w+ ){0,2}(?:great|good|nice|awesome|amazing|cool|wonderful|incredible"
    r"|tough|hard)\b"
)
_PLATITUDE = re.compile(
    r"\b(?:each other|make a (?:difference|(?:good|great) team)|the hard way|blessed|grateful|thankful|ready to"
    r"|excited to see|ha(?:ve|d) (?:so )?(?:many|much)|(?:an?|some) \w+ stor(?:y|ies)|getting somewhere"
    r"|keep (?:\w+ing)|th(?:is|at|ese|ose) \w+\W*$)"
)
_LASTING = word_set("always never usually often every allergic")
_USING = word_set("read see visit love like try check watch")
_DUMMY_VERBS = word_set("be seem feel take sound look")


def is_specific(word: Token) -> bool:
    lemma = word.lemma_.lower()
    if word.lower_ in lexicon.FUNCTION_WORDS or not any(character.isalnum() for character in word.text):
        return False
    if word.pos_ in NOUNS or word.pos_ == "X" or _is_mistagged(word):
        return lemma not in lexicon.VAGUE_NOUNS and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    if word.pos_ == "VERB":
        if word.lower_ == "work" and word.i and word.nbor(-1).text == "I":
            return True
        return lemma not in lexicon.VAGUE_VERBS and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    if word.pos_ == "ADJ":
        return lemma not in lexicon.VAGUE_ADJECTIVES and word.lower_ not in lexicon.VAGUE_ADJECTIVES
    return word.pos_ == "NUM" and word.lower_ != "one"


def _is_mistagged(word: Token) -> bool:
    """The tagger may take a rare noun for anything, but what is liked or eaten is a thing."""
    return (
        word.pos_ in ("ADV", "PRON", "INTJ", "ADP", "PUNCT")
        and len(word) > 5
        and word.i > 1
        and word.nbor(-1).lower_ in ("like", "love", "hate", "prefer", "eat", "drink", "grow")
        and not word.lower_.endswith(("ly", "self", "selves", "where", "ever", "body", "side"))
    )


def substance(span: Doc | Span) -> float:
    """How much it says. Things and figures count for more than actions, qualities and abstractions."""
    return sum(1 if _is_concrete(word) else 0.5 for word in span if is_specific(word))


def _is_concrete(word: Token) -> bool:
    if word.tag_ == "VBG":
        return word.head.lemma_ in ("enjoy", "love", "like", "go", "start", "try") and word.dep_ == "xcomp"
    if _is_mistagged(word):
        return True
    return word.pos_ in (*NOUNS, "NUM", "X") and not word.lower_.endswith(("ness", "ility", "ivity", "ance", "ence"))


def judge(doc: Doc, clause: Clause | None, *, to_assistant: bool, dated: bool) -> Verdict:
    said = {word.lower_ for word in doc}
    text = re.sub(r"^I (?:think|guess|suppose) (?:that )?(?=(?:I|we) )", "", doc.text)
    if _CONDITIONAL.search(text) or _PASSING.search(text) or _AT_THE_SCREEN.search(text):
        return Verdict.CHATTER
    if _REQUEST.search(text) or (to_assistant and _is_errand(text, said, dated=dated)):
        return Verdict.REQUEST
    if _CHATTER.search(text):
        return Verdict.CHATTER
    if _is_order(doc) or (said & lexicon.SECOND_PERSON and (to_assistant or clause is None)):
        return Verdict.REQUEST if to_assistant else Verdict.CHATTER
    weight = substance(doc)
    if doc.text.startswith("Now that") and "," not in doc.text:
        return Verdict.REQUEST
    if (
        doc[0].lower_ in ("when", "while", "because", "since")
        and not any(word.text == "," for word in doc)
        and len(doc) < 9
    ):
        return Verdict.DETAIL if any(word.like_num for word in doc) else Verdict.CHATTER
    if clause is None:
        return Verdict.DETAIL if weight >= 1 else Verdict.CHATTER
    if said & lexicon.SECOND_PERSON and (not clause.by_speaker or weight + dated < 1.5 or "your" in said):
        return Verdict.CHATTER
    if re.match(r"I am (?:\w+ ){1,2}(?:for|of) you\b", text):
        return Verdict.CHATTER
    if clause.modal in ("would", "could", "might", "should", "may") and not _is_meant(clause):
        return Verdict.CHATTER
    if not said & lexicon.FIRST_PERSON:
        return Verdict.DETAIL if weight >= 1 and clause.modal != "can" else Verdict.CHATTER
    if re.search(r"\bsomething(?: \w+)?(?: happened| new)\b", text, re.I) and weight < 1:
        return Verdict.CHATTER
    weight += 0.5 * (dated and "there" in said)
    weight += dated + bool(_DURATION.search(text)) + any(word.pos_ == "PROPN" for word in doc)
    return _about_speaker(clause, said, weight, to_assistant=to_assistant)


def is_vague(doc: Doc, clause: Clause | None) -> bool:
    """Whether it names nothing in particular, or only says how something feels."""
    if clause is None or any(word.pos_ in ("PROPN", "NUM") or word.tag_ == "POS" for word in doc):
        return False
    things = [word for word in doc if is_specific(word) and _is_concrete(word)]
    if not clause.by_speaker and _UPLIFT.search(doc.text):
        return len(things) < (5 if doc[0].tag_ == "VBG" and doc[0].lemma_ in lexicon.VAGUE_VERBS else 3)
    if not things:
        if re.search(r"\b(?:this|that|these|those) \w+\W*$|\bstor(?:y|ies)\W*$", doc.text):
            return True
        acts = clause.subject.lower_ == "i" and any(word.pos_ == "VERB" and is_specific(word) for word in doc)
        return not acts and substance(doc) < 1.5 and not _DURATION.search(doc.text)
    return len(things) < 2 and (
        bool(_PLATITUDE.search(doc.text)) or (substance(doc) <= 1.5 and _is_unexplained(things[0]))
    )


def _is_unexplained(noun: Token) -> bool:
    """As in "I finished that book", which does not say which."""
    if not noun.i or noun.n_rights or entity_types.pastime(noun.head):
        return False
    before = noun.nbor(-1).lower_
    return before in lexicon.DEMONSTRATIVES or (
        before == "the" and noun.dep_ == "dobj" and noun.head.lemma_ in _USING and noun.i == len(noun.doc) - 2
    )


def _is_order(doc: Doc) -> bool:
    first = next((word for word in doc if word.lower_ not in ("just", "also", "please", "then", "now")), doc[0])
    return (
        doc[0].lower_ == "please"
        or (doc[0].tag_ == "TO" and "," not in doc.text)
        or (first.tag_ == "VB" and first.dep_ not in SUBJECTS and not first.lower_.endswith("ing"))
    )


def _is_errand(text: str, said: set[str], *, dated: bool) -> bool:
    """A journey with a date is also a plan."""
    plan = dated and bool(said & {"book", "depart", "leave", "fly", "travel"})
    return bool(_ERRAND.search(text)) and not plan and not said & _LASTING


def _is_meant(clause: Clause) -> bool:
    """A wish, or news that is not yet sure, unlike what merely would or could be."""
    news = clause.modal == "may" and "have" in clause.helpers
    return clause.by_speaker and (news or clause.lemma in ("love", "like", "prefer"))


def _about_speaker(clause: Clause, said: set[str], weight: float, *, to_assistant: bool) -> Verdict:
    own = clause.by_speaker or any(word.lower_ in ("my", "our") for word in clause.who)
    general = not said & lexicon.SINGULAR and clause.tense != "past"
    if (
        general
        and not to_assistant
        and (not own or "all" in clause.helpers or clause.modal not in ("", "will") or clause.lemma == "need")
    ):
        return Verdict.CHATTER  # "we" and "us" as in "people"
    if _MUSING.match(clause.doc.text):
        return Verdict.DETAIL if weight >= 2 and not to_assistant else Verdict.CHATTER
    if _SOFT.search(clause.doc[: clause.verb.i + 6].text):
        return Verdict.KEEP if weight >= (2.5 if to_assistant else 1.5 if own else 2) else Verdict.CHATTER
    if not own and to_assistant and (not said & lexicon.SINGULAR or clause.modal) and "our" not in said:
        return Verdict.CHATTER
    if not own:
        return (
            Verdict.KEEP
            if weight >= 1.5
            or (weight >= 1 and (substance(clause.who) >= 0.5 or clause.subject.lower_ in lexicon.TIMES))
            else Verdict.CHATTER
        )
    if (
        clause.subject.pos_ != "VERB"
        and clause.lemma in ("be", "go")
        and 0 < len(clause.rest) < 6
        and not substance(clause.rest)
        and clause.rest.root.pos_ in ("ADJ", "ADV")
    ):
        return Verdict.REQUEST  # "My sister Ana is fine" says only that there is one
    if clause.modal == "can" and not clause.negated and clause.lemma not in ("speak", "play"):
        return Verdict.KEEP if weight >= 3 and not to_assistant else Verdict.CHATTER
    if to_assistant and _TAKING_ADVICE.match(clause.doc.text) and not any(word.pos_ == "PROPN" for word in clause.doc):
        return Verdict.CHATTER
    intends = clause.modal == "will" or bool(re.match(r"I think", clause.doc.text))
    if intends:
        return Verdict.KEEP if weight >= (2.5 if to_assistant or general else 1.5) else Verdict.CHATTER
    # "I am diabetic" and "I smoke" are short, and say a lot.
    brief = len(clause.doc) < 8 and weight > 0 and "we" not in said and not said & {"it", "that", "this", "so"}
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
            vague = vague and not any(child.dep_ in ("relcl", "advcl") for child in word.head.rights)
            vague = vague and not re.search(r" (?:where|about|in which) ", doc[word.i :].text)
            loose = (alone or vague) and (not earlier or (alone and word.lower_ in ("these", "those")))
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
