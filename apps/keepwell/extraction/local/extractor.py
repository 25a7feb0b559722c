"""Turns a conversation into facts: each remark is kept, joined to the one that it depends on, or passed over."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from keepwell.dates import find_dates
from keepwell.extraction.facts import Extraction, Fact, Turn
from keepwell.extraction.local import implied, lexicon, worth
from keepwell.extraction.local.grammar import SUBJECTS, Clause, capitalised, read_clause
from keepwell.extraction.local.mentions import is_name
from keepwell.extraction.local.parser import Parser, get_parser
from keepwell.extraction.local.referents import Referents
from keepwell.extraction.local.remarks import Form, Remark, Setting, remarks
from keepwell.extraction.local.statements import facts_of
from keepwell.extraction.local.worth import Verdict
from keepwell.memories.relations import ONE_AT_A_TIME

if TYPE_CHECKING:
    from spacy.tokens import Doc

LONGEST_JOINED = 360  # characters
LONGEST_QUESTION = 140  # characters
_PERSONAL = ONE_AT_A_TIME | {"likes", "speaks", "plays", "allergic_to", "owns", "has_pet", "uses"}
_SMALL_TALK = re.compile(
    r"\b(?:how (?:are|is|have|has|about)|what (?:about|is (?:up|new)|has been|have you been up)|any(?:thing)? \w+)\b",
    re.I,
)


class LocalExtractor:
    name = "local"

    def extract(self, turns: Sequence[Turn], *, checkpoint: Callable[[], None]) -> Extraction:
        if not any(turn.fresh and turn.role == "user" for turn in turns):
            return Extraction()
        parser = get_parser()
        listener = _Listener(parser)
        for remark in remarks(turns, parser, checkpoint):
            listener.hear(remark)
        fresh = (fact for fact in listener.facts if turns[fact.turns[-1]].fresh)
        return Extraction(facts=list({(fact.text, fact.turns): fact for fact in fresh}.values()))


class _Listener:
    def __init__(self, parser: Parser) -> None:
        self.parser = parser
        self.facts: list[Fact] = []
        self.referents = Referents()
        self.setting: Setting | None = None
        self.topic: int | None = None
        """The position of the fact that "it" would go on about."""
        self.answered = False

    def hear(self, remark: Remark) -> None:
        setting, doc = remark.setting, remark.doc
        if setting is not self.setting:
            self.setting, self.topic, self.answered = setting, None, False
        if doc is None:
            self.facts.append(Fact(remark.text, (setting.index,)))
            return
        clause = read_clause(doc)
        if remark.form is Form.QUESTION:
            self._presumed(doc, setting)
        elif remark.form is Form.STATEMENT:
            self._statement(doc, clause, setting)
        else:
            turns = (setting.index - 1, setting.index) if remark.form is Form.ANSWER else (setting.index,)
            self._keep([replace(fact, turns=turns) for fact in self._facts(doc, clause, setting)])
        self.referents.notice(doc, setting)

    def _presumed(self, doc: Doc, setting: Setting) -> None:
        self.topic = None
        for found in self.parser.parse(implied.taken_for_granted(doc)):
            clause = read_clause(found)
            verdict = worth.judge(found, clause, to_assistant=setting.to_assistant, dated=False)
            if verdict is Verdict.KEEP and not worth.dangling(found):
                self._keep(self._facts(found, clause, setting))

    def _statement(self, doc: Doc, clause: Clause | None, setting: Setting) -> None:
        dated = bool(find_dates(doc.text, setting.turn.said_at))
        verdict = worth.judge(doc, clause, to_assistant=setting.to_assistant, dated=dated)
        if verdict is Verdict.REQUEST:
            self._presumed(doc, setting)
            return
        loose = worth.dangling(doc)
        meant = self.referents.resolve(loose, setting)
        if verdict is Verdict.CHATTER:
            if not loose and worth.substance(doc) >= 1:
                self.topic = None
            return
        loose = [word for word in loose if word.i not in meant]
        facts = self._facts(doc, clause, setting)
        central = any(word.dep_ in (*SUBJECTS, "dobj", "attr") or word.lower_ in lexicon.HE_OR_SHE for word in loose)
        if verdict is Verdict.DETAIL and clause and not loose and self._stands_alone(clause, facts[0], setting):
            verdict = Verdict.KEEP
        if verdict is Verdict.KEEP and not loose:
            self._keep(facts)
        elif self.topic is not None and (loose or (clause and _goes_on(clause))) and self._join(facts[0], doc):
            return
        elif self._is_answer(doc, setting, verdict):
            self._keep([_as_answer(facts[0], setting)])
        elif verdict is Verdict.KEEP and (setting.attachment or not central or worth.substance(doc) >= 3):
            self._keep([_with_attachment(facts[0], setting), *facts[1:]])
        elif not loose:
            self.topic = None

    def _facts(self, doc: Doc, clause: Clause | None, setting: Setting) -> list[Fact]:
        facts = facts_of(doc, clause, setting, self.referents.resolve(worth.dangling(doc), setting))
        points = re.search(r"\b(?:[Hh]ere (?:is|are)|[Tt]h(?:is|ese) (?!\w+days?\b|week|month|year|morning))", doc.text)
        return [_with_attachment(facts[0], setting), *facts[1:]] if points else facts

    def _keep(self, facts: list[Fact]) -> None:
        self.topic, self.answered = len(self.facts), True
        self.facts.extend(facts)

    def _stands_alone(self, clause: Clause, fact: Fact, setting: Setting) -> bool:
        """Whether a clause that leaves the speaker out is about their people or work, and not the world at large."""
        subject = clause.subject
        if subject.lower_ in lexicon.HE_OR_SHE or self.referents.knows(subject.text):
            return True
        if not setting.short:
            return False
        if is_name(subject):
            personal = bool(fact.relations) and fact.relations[0].predicate in _PERSONAL
            first_name = len(clause.who) == 1 and subject.ent_type_ not in ("GPE", "LOC", "NORP")
            return personal or (
                first_name and (fact.occurred is not None or "?" not in setting.turn.text) and clause.lemma != "be"
            )
        definite = clause.who[0].lower_ == "the" or len(clause.who) == 1
        ruled = re.search(
            r"\d|\b(?:must|requires?|needs?|wants?|prefers?|uses?|only|never|always|every|\w+days?)\b|.[A-Z]",
            clause.doc.text,
        )
        return definite and subject.lemma_.lower() in lexicon.WORKPLACE and bool(ruled) and setting.to_assistant

    def _join(self, detail: Fact, doc: Doc) -> bool:
        assert self.topic is not None
        fact = self.facts[self.topic]
        if len(fact.text) + len(detail.text) > LONGEST_JOINED or worth.substance(doc) < 1:
            return False
        entities = {entity.key: entity for entity in (*fact.entities, *detail.entities)}
        self.facts[self.topic] = replace(
            fact,
            text=f"{fact.text} {detail.text}",
            occurred=fact.occurred or detail.occurred,
            entities=tuple(entities.values()),
        )
        return True

    def _is_answer(self, doc: Doc, setting: Setting, verdict: Verdict) -> bool:
        question = setting.question
        if self.answered or not 0 < len(question) <= LONGEST_QUESTION or _SMALL_TALK.match(question):
            return False
        if setting.to_assistant and not re.match(
            r"(?:what|which|where|when|who|how)\b(?!.*\b(?:would|help|assist)\b).*\byour?\b", question, re.I
        ):
            return False
        return worth.substance(doc) >= (1 if verdict is Verdict.KEEP else 1.5)


def _goes_on(clause: Clause) -> bool:
    """As "The staff were rude" does, after "I stayed at the Grand"."""
    return clause.who[0].lower_ == "the" and clause.tense == "past" and worth.substance(clause.doc) >= 2


def _as_answer(fact: Fact, setting: Setting) -> Fact:
    text = f'Asked "{capitalised(setting.question)}", {setting.voice.name} said: {fact.text}'
    return replace(fact, text=text, turns=(setting.index - 1, setting.index), relations=(), confidence=0.8)


def _with_attachment(fact: Fact, setting: Setting) -> Fact:
    if not setting.attachment or setting.attachment in fact.text:
        return fact
    return replace(fact, text=f"{fact.text[:-1]} ({setting.attachment}).")
