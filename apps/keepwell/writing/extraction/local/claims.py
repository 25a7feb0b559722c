"""Finds what a clause claims to hold now, and what it gives as a cause."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING

from keepwell.core.text import word_set
from keepwell.language.dates import DateSpan
from keepwell.store.memories.relations import Mention, Relation
from keepwell.writing.extraction.local import doubts, lexicon, predicates
from keepwell.writing.extraction.local.grammar import NOUNS, Clause, gerund, is_animate, is_specific, written
from keepwell.writing.extraction.local.mentions import is_name, mention, phrase, referent
from keepwell.writing.extraction.local.predicates import Reading

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

OLD_NEWS = 366  # days
_REASON = re.compile(
    r",? (?:because|since|so(?! much)|as (?=I|it)|now that|due to|but|although|though|and (?=I|it)|which)\b.*"
    r"| - .*|[;(].*|(?<=anymore),.*|(?<= now),.*|, not .*"
)
_PADDING = re.compile(
    r",? \b(?:any ?more|any longer|right now|now(?:adays)?|these days|at the moment|currently|recently|lately|again"
    r"|too$|as well|also|a lot(?! of)|(?:so|very) much|at all|actually|really|definitely|still|instead$|for good"
    r"|completely|after all$|altogether|for (?:\w+ ){0,3}(?:years?|months?|weeks?|ages|a while)"
    r"|(?:an? )?(?:few|couple of|\w+) (?:years?|months?|weeks?|days?) ago)\b"
)
_NOT_NOW = re.compile(r"\b(?:if|unless|until|when I was|as a (?:kid|child|teenager)|growing up|back then)\b", re.I)
_FIGURATIVE = re.compile(r"\b(?:basically|practically|virtually|at this point|years ago)\b")
_ABILITIES = word_set("stand handle stomach bear speak play eat drink")
_INTENDING = word_set("plan think consider hope want try look need go wish intend aim feel get find know")
_STARTING = {"stop": True, "quit": True, "give": True, "start": False, "begin": False, "take": False}
_REGIONS = re.compile(
    r"Europe|Asia|Africa|America|Australia|Canada|USA?|UK|United \w+|England|Scotland|Wales|France|Germany|Spain|Italy"
    r"|Portugal|Belgium|Netherlands|Sweden|Norway|Denmark|Austria|Greece|Turkey|Japan|China|Korea|India|Brazil|Mexico"
    r"|Argentina|Chile|Peru|Kenya|Egypt|Nigeria|Ukraine|Russia|Vietnam|Texas|California|Florida|Ontario|New Zealand"
    r"|(?:Ire|Po|Fin|Ice|Switzer|Thai)land|(?:Esto|Lithua|Roma|Slove|Tanza)nia|Latvia|Czechia|Hungary|Croatia|Colombia"
)
# In the progressive, other verbs tell of the moment.
_LASTING = word_set("live work study learn use play take date attend drive teach train volunteer eat drink love")
_CAUSING = re.compile(r"(?:cause|trigger|lead to|result in|give (?:me|us)|make (?:me|us)(?: feel)?) (.+)")


def claims(
    clause: Clause, speaker: Mention, subject: Mention | None, dates: Sequence[DateSpan], today: date
) -> list[Relation]:
    """The chief one comes first. There are none for what is past, planned or wished."""
    modal = clause.modal and not (clause.modal == "can" and clause.lemma in _ABILITIES)
    if (
        modal
        or {"almost", "nearly"}.intersection(clause.helpers)
        or _NOT_NOW.search(clause.doc.text)
        or (any(span.start > today for span in dates) and clause.lemma != "be")
    ):
        return []
    rest = _complement(clause, dates)
    negated = clause.negated
    if clause.lemma == "be" and (denial := re.match(r"(?:not|no longer) ", rest)):
        negated, rest = True, rest[denial.end() :]
    if clause.lemma == "be" and clause.tense == "present" and (found := _equation(clause, rest, negated=negated)):
        subject, readings = speaker, found
    else:
        readings = _readings(clause, rest, negated=negated)
    if subject is None or (
        subject != speaker and clause.subject.lower_.endswith("ing") and clause.subject.pos_ == "VERB"
    ):
        return []
    old = clause.tense == "past" and any((today - span.end).days > OLD_NEWS for span in dates)
    text = clause.doc.text
    if negated and clause.tense in ("present", "ongoing") and doubts.passing(text) and not doubts.lasting(text):
        return []
    passing = doubts.passing(text) if clause.tense in ("present", "ongoing") else doubts.brief(text)
    doubtful = old or passing or doubts.adds(text) or bool(_FIGURATIVE.search(text))
    return [
        _relation(subject, reading, clause, doubtful=doubtful) for reading in readings if _is_sound(reading, clause)
    ]


def _complement(clause: Clause, dates: Sequence[DateSpan]) -> str:
    # A date is the value in "my birthday is on 3 May", and beside the point in "I moved to Cork on 3 May".
    valued = clause.lemma == "be" and (clause.tense == "present" or "born" in clause.rest.text)
    when = [] if valued else [span.span for span in dates]
    kept = []
    for word in clause.rest:
        if not any(start <= word.idx < end for start, end in when):
            kept.append(word)
        elif kept and kept[-1].lower_ in ("in", "on", "back"):
            kept.pop()
    text = _PADDING.sub("", _REASON.sub("", " " + written(kept).rstrip(".! ")))
    return " ".join(text.split()).strip(" ,")


def _equation(clause: Clause, rest: str, *, negated: bool) -> list[Reading]:
    """ "My X is Y", "Y is my X" and "Y is the X that I play"."""
    who = written(clause.who)
    found = []
    if own := re.match(r"(?:my|our) (.+)", who, re.I):
        found = predicates.attribute(own[1], rest)
    elif clause.subject.pos_ != "PRON" and (own := re.fullmatch(r"(?:my|our) (.+)", rest)):
        found = predicates.attribute(own[1], who)
    if not found and clause.subject.pos_ != "PRON":
        relative = r"(?:the|an?|what) ?(?:\w+ ){0,2}?(?:that |which |where )?I ([a-z]+)( in| at| for)?"
        for described, value in ((rest, who), (who, rest)):
            if cleft := re.fullmatch(relative, described, re.I):
                where = cleft[2] or ({"live": " in", "work": " at"}.get(cleft[1], ""))
                found = predicates.state(cleft[1], f"{where} {predicates.bare(value)}".strip(), negated=False)
    return [reading.reversed() for reading in found[:1]] if negated else found


def _readings(clause: Clause, rest: str, *, negated: bool) -> list[Reading]:
    verb, tense = clause.lemma, clause.tense
    if clause.verb.lower_ == "used" and rest.startswith("to ") and tense == "past":
        verb, _, rest = rest[3:].partition(" ")
        return (
            []
            if negated
            else [
                reading.reversed() for reading in predicates.state(verb, rest, negated=False)[:1] if not reading.negated
            ]
        )
    if tense in ("past", "perfect") and verb in _STARTING and not negated:
        doing = next((word for word in clause.rest[:2] if word.lower_.endswith("ing")), None)
        if doing is not None and re.match(rf"(?:up )?{re.escape(doing.text)} ", rest):
            return predicates.state(doing.lemma_.lower(), rest.partition(f"{doing.text} ")[2], negated=_STARTING[verb])
        if doing is not None and rest == doing.text and verb in ("start", "begin"):
            return predicates.habit_of(rest)
    lasting = tense == "perfect" and (
        "always" in clause.helpers
        or re.search(r"\bsince\b|all my life|\bfor (?:\w+ ){0,3}(?:years?|months?|ages)", clause.rest.text)
    )
    if lasting and not negated:
        return predicates.state(verb, rest, negated=False)
    if tense in ("past", "perfect"):
        return [] if negated or "had" in clause.helpers else predicates.change(verb, rest)
    if tense == "ongoing" and verb not in _LASTING:
        return []
    if (verb in _INTENDING - {"go"} and not rest.startswith("the assistant")) or (
        verb == "have" and rest.startswith("to ")
    ):
        return []
    if not clause.by_speaker and (cause := _CAUSING.fullmatch(f"{verb} {rest}")) and len(cause[1].split()) < 5:
        return [Reading("causes", predicates.bare(cause[1]), "topic", negated=negated)]
    if (
        verb == "be"
        and clause.by_speaker
        and re.fullmatch(r"[A-Z][a-z]+(?: [A-Z][a-z]+)?", rest)
        and clause.rest[0].ent_type_ != "NORP"
        and rest.lower() not in lexicon.LANGUAGES
    ):
        return [Reading("named", rest, "person", negated=negated, unsure=True)]
    if negated and (ended := _ended(clause, rest)):
        return ended
    found = predicates.state(verb, rest, negated=negated)
    timed = verb in ("be", "happen", "start", "open", "close", "shut", "end") and re.match(
        r"(?:on \w+days?|at \d\S*(?: ?[ap]m)?)$", rest
    )
    return [replace(found[0], exclusive=True)] if found and timed and not clause.by_speaker else found


def _ended(clause: Clause, rest: str) -> list[Reading]:
    """What "no longer" ends in "I am no longer with Korvo"."""
    if not re.search(r"no longer|anymore", clause.doc.text):
        return []
    if clause.lemma in ("handle", "stomach", "bear"):
        return predicates.state("like", rest, negated=True)
    if clause.lemma != "be" or not (parted := re.fullmatch(rf"(with|at) ({predicates.NAME})", rest)):
        return []
    if parted[1] == "with" and any(word.ent_type_ == "PERSON" for word in clause.rest):
        return [Reading("has_partner", parted[2], "person", negated=True)]
    return [Reading("works_at", parted[2], "organisation", negated=True)]


def _is_sound(reading: Reading, clause: Clause) -> bool:
    """Rules out such as an employer in "I joined Ana for lunch"."""
    if not re.search(r"\w", reading.object) or not re.fullmatch(r"\w{1,64}", reading.predicate):
        return False
    if reading.predicate in ("lives_in", "has_partner") and reading.object.lower() in lexicon.SOFTWARE - {"java"}:
        return False
    if reading.predicate == "owns":
        return (
            clause.by_speaker or is_name(clause.subject) or is_animate(clause.subject) or clause.subject.pos_ == "PRON"
        )
    if reading.predicate == "works_at" and clause.lemma in ("join", "leave"):
        if reading.negated or " as " in clause.rest.text:
            return not _REGIONS.fullmatch(reading.object)
        return not re.search(r" (?:for|at|on an?|in (?:the|an?)) ", clause.rest.text)
    return True


def _relation(subject: Mention, reading: Reading, clause: Clause, *, doubtful: bool) -> Relation:
    name = reading.object
    last = next((word for word in clause.doc if word.text == name.rpartition(" ")[2]), None)
    if (
        last is not None
        and last.tag_ == "NNS"
        and last.is_lower
        and name.count(" ") < 2
        and not name.endswith(("etes", "ics"))
    ):
        name = name.removesuffix(last.text) + last.lemma_
    if (reading.type == "person" and subject.type == "thing") or reading.predicate in (
        "lives_in",
        "works_at",
        "works_as",
        "likes",
        "speaks",
    ):
        subject = (
            subject
            if subject.type == "animal" or "'s " in subject.name or clause.lemma == "be"
            else mention(subject.name, "person")
        )
    relation = Relation(
        subject=subject,
        predicate=reading.predicate,
        object=mention(name, reading.type),
        negated=reading.negated,
        exclusive=reading.exclusive,
    )
    # Somebody who lives in Portugal may still live in Porto, but not somebody who has moved there.
    wide = (
        reading.predicate == "lives_in"
        and clause.tense != "past"
        and clause.lemma not in ("move", "relocate")
        and bool(_REGIONS.fullmatch(name))
    )
    unsure = relation.one_at_a_time and not reading.negated and (reading.unsure or doubtful or wide)
    return relation.model_copy(update={"unsure": unsure})


def causes(doc: Doc, speaker: Mention) -> list[Relation]:
    if re.search(r"\b(?:maybe|if|might)\b", doc.text):
        return []
    for word in doc[1:-1]:
        before, after = doc[: word.i], doc[word.i + 1 :]
        if word.lower_ == "because" or (word.lower_ == "due" and after[0].lower_ == "to"):
            cause, effect = after, before
        elif (
            (word.lower_ == "so" and (before[-1].text == "," or after[0].lower_ in ("i", "we")))
            or (word.lower_ in ("caused", "triggered") and after[0].lower_ != "by")
            or (word.lower_ == "led" and after[0].lower_ == "to")
        ):
            cause, effect = before, after
        else:
            continue
        source, result = _gist(cause, speaker), _gist(effect, speaker)
        if source and result and source.key != result.key:
            return [Relation(subject=source, predicate="causes", object=result)]
    return []


def _gist(span: Span, speaker: Mention) -> Mention | None:
    """Half a sentence in a few words, such as "strike" or "missing train". A half that denies something has none."""
    if any(word.lower_ in ("not", "never", "no") for word in span):
        return None
    specific = [word for word in span if is_specific(word) and word.dep_ not in ("compound", "amod", "poss", "nummod")]
    verbs = (
        word for word in span if word.pos_ == "VERB" and word.is_alpha and word.lemma_ not in _INTENDING - {"get", "go"}
    )
    verb = next(verbs, None)
    said_of = [word for word in specific if verb is None or word.i > verb.i] or specific
    word = next((word for word in said_of if word.pos_ in NOUNS), said_of[-1] if said_of else None)
    if word is None:
        return None
    thing = referent(word, speaker) if is_name(word) else mention(phrase(word).lower(), "topic")
    if thing is None or verb is None or word.i <= verb.i or verb.lemma_ in ("have", "get", "feel"):
        return thing
    link = f" {word.head.lower_}" if word.dep_ == "pobj" else ""
    return mention(f"{gerund(verb.lemma_.lower())}{link} {thing.name}", "activity")
