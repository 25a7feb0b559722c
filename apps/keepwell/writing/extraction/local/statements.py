"""Builds the fact that one clause states: its text, kind, dates, relations and entities."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from keepwell.language.dates import find_dates, occurred
from keepwell.store.memories.relations import Mention, Relation
from keepwell.writing.extraction.facts import Fact
from keepwell.writing.extraction.local import doubts
from keepwell.writing.extraction.local.claims import causes, claims
from keepwell.writing.extraction.local.grammar import Clause, capitalised
from keepwell.writing.extraction.local.mentions import entities, introductions, mention, referent
from keepwell.writing.extraction.local.referents import Referent
from keepwell.writing.extraction.local.remarks import Setting
from keepwell.writing.extraction.local.voice import restate
from keepwell.writing.extraction.local.worth import is_specific

if TYPE_CHECKING:
    from spacy.tokens import Doc


def facts_of(doc: Doc, clause: Clause | None, setting: Setting, meant: Mapping[int, Referent]) -> list[Fact]:
    """The clause's own fact, followed by one for each person it introduces whose relation it cannot carry."""
    said_at, voice = setting.turn.said_at, setting.voice
    speaker = mention(voice.entity, "person")
    dates = find_dates(doc.text, said_at)
    subject, claimed = None, []
    if clause:
        subject = meant[clause.subject.i].entity if clause.subject.i in meant else referent(clause.subject, speaker)
        subject = speaker if clause.by_speaker else subject
        claimed = [] if doubts.joking(setting.turn.text) else claims(clause, speaker, subject, dates, said_at.date())
        claimed = [] if claimed and claimed[0].negated and doubts.resumed(setting.turn.text) else claimed
        if clause.lemma == "join" and " as " not in doc.text and doubts.pastime(setting.turn.text):
            claimed = [one for one in claimed if one.predicate != "works_at"]
    episodic = clause is not None and not claimed and _is_event(clause)
    introduced = list(introductions(doc, speaker))
    # Without a claim, a semantic fact's first relation would be taken for one.
    carries = episodic or bool(claimed)
    relations = [*claimed, *causes(doc, speaker)]
    if carries:
        relations += [relation for _, relation in introduced if not relation.one_at_a_time]
    if episodic and clause and subject:
        relations += _event(clause, subject, speaker)
    relations = list({(one.subject.key, one.predicate, one.object.key): one for one in reversed(relations)}.values())[
        ::-1
    ]
    related = {end.key for relation in relations for end in (relation.subject, relation.object)}
    others = {one.key: one for one in (*entities(doc, speaker), *(one.entity for one in meant.values()))}
    turns = tuple(sorted({setting.index, *(one.turn for one in meant.values())}))
    fact = Fact(
        _presented(restate(doc, voice, dates=dates, meant=_replacements(doc, meant)), voice.name),
        turns,
        kind="episodic" if episodic else "semantic",
        occurred=occurred(doc.text, said_at) if dates else None,
        relations=tuple(relations),
        entities=tuple(entity for key, entity in others.items() if key not in related),
    )
    asides = [
        Fact(f"{relation.object.name} is {voice.name}'s {role.lemma_}.", (setting.index,), relations=(relation,))
        for role, relation in introduced
        if not carries or (relation.one_at_a_time and relation not in claimed)
    ]
    return [fact, *asides]


def _presented(text: str, name: str) -> str:
    return re.sub(r"^Here (?:is|are) ", lambda _: f"{capitalised(name)} shared ", text)


def _replacements(doc: Doc, meant: Mapping[int, Referent]) -> dict[int, str]:
    replaced: dict[int, str] = {}
    seen = set()
    for position, found in meant.items():
        word = doc[position]
        if found.entity.key in seen:
            continue
        seen.add(found.entity.key)
        if word.lower_ == "there":
            heading = word.head.lemma_ in ("go", "move", "drive", "fly", "travel", "return", "get", "walk", "head")
            where = "to" if heading else "in" if found.entity.type == "place" else "at"
            replaced[position] = f"{where} {found.words}"
        else:
            replaced[position] = found.words + ("'s" if word.tag_ == "PRP$" else "")
    return replaced


def _is_event(clause: Clause) -> bool:
    if clause.tense == "perfect":
        return clause.lemma != "be" and not {"always", "never"}.intersection(clause.helpers) and not clause.negated
    return clause.tense == "past" and clause.verb.lower_ not in ("used", "thinking", "planning", "considering")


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
