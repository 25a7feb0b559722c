"""Adds to a fact what its parse shows: the claim that it makes, its other relations, and its entities."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from keepwell.language.dates import find_dates
from keepwell.store.memories.relations import Mention, Relation
from keepwell.writing.extraction.facts import Fact, Turn
from keepwell.writing.extraction.local import changes, doubts
from keepwell.writing.extraction.local.claims import OLD_NEWS, causes, claims
from keepwell.writing.extraction.local.grammar import Clause, capitalised, is_specific, read_clause
from keepwell.writing.extraction.local.mentions import entities, introductions, mention, referent
from keepwell.writing.extraction.local.parser import Parser
from keepwell.writing.extraction.local.referents import Referent
from keepwell.writing.extraction.local.statements import Statement
from keepwell.writing.extraction.local.voice import Voice

if TYPE_CHECKING:
    from spacy.tokens import Doc


def described(fact: Fact, statement: Statement, turn: Turn, voice: Voice, parser: Parser) -> list[Fact]:
    """Returns the fact, followed by one for each person whom it introduces and whose relation it cannot carry."""
    doc = statement.doc
    if doc is None:
        return [fact]
    if any(word.pos_ == "PROPN" for word in doc):
        parser.mark_names([doc])
    if turn.role != "user" or turn.by_proxy:
        named = entities(doc, mention("someone"))
        return [replace(fact, entities=tuple(one for one in named if not one.name.startswith("someone")))]
    speaker = mention(voice.entity, "person")
    clause = read_clause(doc)
    subject = _subject(clause, statement.referent, speaker)
    claimed = _claims(clause, subject, turn, speaker)
    if not claimed or not claimed[0].one_at_a_time:
        implied = _implied_claims(doc, turn, speaker, parser)
        claimed = implied if implied and (implied[0].one_at_a_time or not claimed) else claimed
    episodic = fact.kind == "episodic" and not claimed
    introduced = list(introductions(doc, speaker))
    # Without a claim, a semantic fact's first relation would be taken for one.
    carries = episodic or bool(claimed)
    relations = [*claimed, *causes(doc, speaker)]
    if carries:
        relations += [relation for _, relation in introduced if not relation.one_at_a_time]
    if episodic and clause and subject:
        relations += _event(clause, subject, speaker)
    distinct: dict[tuple[str, str, str], Relation] = {}
    for relation in relations:
        distinct.setdefault((relation.subject.key, relation.predicate, relation.object.key), relation)
    related = {end.key for relation in relations for end in (relation.subject, relation.object)}
    named = entities(doc, speaker) + ([statement.referent.entity] if statement.referent else [])
    fact = replace(
        fact,
        kind="episodic" if episodic else "semantic",
        relations=tuple(distinct.values()),
        entities=tuple({one.key: one for one in named if one.key not in related}.values()),
    )
    asides = [
        Fact(
            f"{relation.object.name} is {voice.name}'s {role.lemma_}.",
            fact.turns[-1:],
            relations=(relation,),
            sort="identity",
        )
        for role, relation in introduced
        if not carries or (relation.one_at_a_time and relation not in claimed)
    ]
    return [fact, *asides]


def _subject(clause: Clause | None, meant: Referent | None, speaker: Mention) -> Mention | None:
    if clause is None:
        return None
    if clause.by_speaker:
        return speaker
    return meant.entity if meant and meant.position == clause.subject.i else referent(clause.subject, speaker)


def _claims(clause: Clause | None, subject: Mention | None, turn: Turn, speaker: Mention) -> list[Relation]:
    if clause is None or doubts.joking(turn.text):
        return []
    claimed = claims(clause, speaker, subject, find_dates(clause.doc.text, turn.said_at), turn.said_at.date())
    if claimed and claimed[0].negated and doubts.resumed(turn.text):
        return []
    if clause.lemma == "join" and " as " not in clause.doc.text and doubts.pastime(turn.text):
        return [one for one in claimed if one.predicate != "works_at"]
    return claimed


def _implied_claims(doc: Doc, turn: Turn, speaker: Mention, parser: Parser) -> list[Relation]:
    """Returns the claim of the state that the statement leaves, such as a home after "I'm in Cork now, we moved"."""
    today = turn.said_at.date()
    if any(span.start > today or (today - span.end).days > OLD_NEWS for span in find_dates(doc.text, turn.said_at)):
        return []
    clauses = dict.fromkeys([capitalised(doc.text), *doc.text.split(", ")[1:]])
    for state in parser.parse([state for said in clauses for state in changes.states_after(said, turn.text)]):
        parser.mark_names([state])
        clause = read_clause(state)
        if claimed := _claims(clause, _subject(clause, None, speaker), turn, speaker):
            return claimed
    return []


def _event(clause: Clause, subject: Mention, speaker: Mention) -> list[Relation]:
    """Who did what to what, such as (Ana, visited, Rome)."""
    if clause.negated or clause.lemma in ("be", "have", "do") or not clause.verb.is_alpha or len(clause.verb) > 30:
        return []
    for child in clause.verb.rights:
        target = next((word for word in child.rights if word.dep_ == "pobj"), None) if child.dep_ == "prep" else child
        if child.dep_ in ("dobj", "prep") and target is not None and target.ent_type_ not in ("DATE", "TIME"):
            found = referent(target, speaker) if is_specific(target) else None
            link = f"_{child.lower_}" if child.dep_ == "prep" and child.is_alpha and len(child) < 12 else ""
            if found:
                return [Relation(subject=subject, predicate=clause.verb.lower_ + link, object=found, exclusive=False)]
    return []
