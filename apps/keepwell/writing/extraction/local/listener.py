"""Follows a conversation: each remark is kept, joined to the one that it depends on, or passed over."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from keepwell.language.dates import find_dates
from keepwell.store.memories.relations import ONE_AT_A_TIME, USER, Mention
from keepwell.writing.extraction.facts import Fact, News
from keepwell.writing.extraction.local import changes, implied, lexicon, prose, worth
from keepwell.writing.extraction.local.claims import OLD_NEWS
from keepwell.writing.extraction.local.grammar import NOUNS, SUBJECTS, Clause, capitalised, read_clause
from keepwell.writing.extraction.local.mentions import is_name
from keepwell.writing.extraction.local.news import cues
from keepwell.writing.extraction.local.parser import Parser
from keepwell.writing.extraction.local.referents import Referents, first_thing, spelt_out
from keepwell.writing.extraction.local.remarks import Form, Remark, Setting
from keepwell.writing.extraction.local.statements import facts_of
from keepwell.writing.extraction.local.worth import Verdict

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

LONGEST_JOINED = 360  # characters
LONGEST_QUESTION = 140  # characters
_PERSONAL = ONE_AT_A_TIME | {"likes", "speaks", "plays", "allergic_to", "has_pet"}
_SHOWING = re.compile(
    r"\b(?:here (?:is|are)|look (?:at (?:this|these|my)|what)|take a look"
    r"|(?<!will )(?<!ly )(?<!to )check (?:\w+ )?out)\b",
    re.I,
)
_SMALL_TALK = re.compile(r"how (?:are|about)|how is it|what (?:about|is (?:up|new)|have you been up)|anything", re.I)
_OFFER = re.compile(r"\b(?:would|could|can|shall|may|should|will|want|help|assist|think|please|proceed)\b", re.I)
_INQUIRY = re.compile(r"(?:what|which|how|why|where)(?: \w+){0,2} (?:did|does|do|has|have)\b", re.I)
_EMPTY = lexicon.FUNCTION_WORDS | lexicon.VAGUE_NOUNS | lexicon.VAGUE_VERBS | lexicon.VAGUE_ADJECTIVES
_EMPTY_STEMS = (
    "going",
    "doing",
    "lately",
    "else",
    "made",
    "afterwards",
    "drew",
    "gave",
    *(word.removesuffix("e") for word in _EMPTY if len(word) > 3),
)
_SEVERAL = re.compile(r"[a-z]{2}[^s'\W]s\b| and |\w [A-Z]|\b(?:family|team|group|band|people|children|everyone|crew)\b")
_RULE = re.compile(r"\d|\b(?:must|requires?|needs?|wants?|prefers?|uses?|only|never|always|every|\w+days?)\b|.[A-Z]")


class Listener:
    def __init__(self, parser: Parser) -> None:
        self.facts: list[Fact] = []
        self.news: list[News] = []
        self._parser = parser
        self._referents = Referents()
        self._topic: int | None = None
        """The position of the fact that "it" would go on about."""
        self._start = 0
        """The position of the first fact of this turn."""
        self._slight: set[int] = set()
        self._aside: Fact | None = None
        """A remark of this turn that is not worth keeping, unless a later one is about its subject."""
        self._thing = ""
        """What this turn has last spoken of."""
        self._speaker = ""
        """Who stated the latest fact."""

    def hear(self, setting: Setting, remarks: Iterable[Remark]) -> None:
        """Takes the remarks of one turn."""
        self._start, self._slight, self._aside = len(self.facts), set(), None
        self._topic = self._resumed(setting)
        self._thing, showing = "", False
        for remark in remarks:
            showing = showing or bool(setting.attachment and _SHOWING.search(remark.text))
            if setting.turn.fresh:
                self._remark(remark, setting)
            if remark.doc is not None:
                if setting.turn.fresh and remark.form not in (Form.QUESTION, Form.ADVICE):
                    self._notice_news(remark.doc, setting)
                self._thing = first_thing(remark.doc[:]) or self._thing
                self._referents.notice(remark.doc, setting)
        if len(self._slight) < len(self.facts) - self._start:
            # Beside a fuller remark, a slight one is only a comment.
            fuller = range(self._start, len(self.facts))
            self.facts[self._start :] = [self.facts[position] for position in fuller if position not in self._slight]
        if showing and setting.turn.fresh and len(self.facts) == self._start:
            text = f"{capitalised(setting.voice.name)} shared {setting.attachment.partition(': ')[2]}."
            self.facts.append(Fact(text, (setting.index,), "episodic"))
        if len(self.facts) > self._start:
            self._speaker = setting.voice.speaker

    def _resumed(self, setting: Setting) -> int | None:
        """A speaker goes on with their subject if the other has only reacted to it. An assistant brings up its own."""
        if setting.to_assistant or setting.after_attachment or not self.facts or self._speaker != setting.voice.speaker:
            return None
        return len(self.facts) - 1 if self.facts[-1].turns[-1] == setting.index - 2 else None

    @property
    def _answered(self) -> bool:
        return len(self.facts) > self._start

    def _remark(self, remark: Remark, setting: Setting) -> None:
        doc = remark.doc
        if doc is None:
            self.facts.append(Fact(remark.text, (setting.index,)))
        elif remark.form is Form.QUESTION:
            self._presumed(doc, setting)
        elif remark.form is Form.STATEMENT:
            self._statement(doc, read_clause(doc), setting)
            self._follows(doc, setting)
        elif remark.form is Form.ADVICE:
            if worth.substance(doc) >= 2.5 or _has_name(doc):
                self._keep(self._facts(doc, read_clause(doc), setting))
        else:
            facts = self._facts(doc, read_clause(doc), setting)
            asked = (setting.index - 1, setting.index)
            self._keep([replace(fact, turns=asked) for fact in facts] if remark.form is Form.ANSWER else facts)

    def _notice_news(self, doc: Doc, setting: Setting) -> None:
        """If it says that something is over, in its own words or with a pronoun spelt out."""
        turn, speaker = setting.turn, setting.voice.name
        long_ago = any((turn.said_at.date() - span.end).days > OLD_NEWS for span in find_dates(doc.text, turn.said_at))
        for text in dict.fromkeys([doc.text, spelt_out(doc, self._thing)]):
            if endings := cues.endings(text, turn.text, speaker, long_ago=long_ago):
                (told,) = [doc] if text == doc.text else self._parser.parse([text])
                self.news.append(News(self._facts(told, read_clause(told), setting)[0], speaker, tuple(endings)))

    def _follows(self, doc: Doc, setting: Setting) -> None:
        """Adds the states that an event leaves, each as a fact of its own, since a fact makes one claim."""
        if not (states := changes.consequences(doc.text, setting.turn.text)):
            return
        today = setting.turn.said_at.date()
        dates = find_dates(doc.text, setting.turn.said_at)
        if any(span.start > today or (today - span.end).days > OLD_NEWS for span in dates):
            return
        claimed = [fact.relations[0] for fact in self.facts[self._start :] if _claims(fact)]
        for state in self._parser.parse(states):
            fact = facts_of(state, read_clause(state), setting, {})[0]
            if _claims(fact) and fact.relations[0] not in claimed:
                self.facts.append(fact)

    def _presumed(self, doc: Doc, setting: Setting) -> None:
        self._topic = None
        for found in self._parser.parse(implied.taken_for_granted(doc)):
            clause = read_clause(found)
            verdict = worth.judge(found, clause, to_assistant=setting.to_assistant, dated=False)
            if verdict is Verdict.KEEP and not worth.dangling(found):
                self._keep(self._facts(found, clause, setting))
            self._notice_news(found, setting)

    def _statement(self, doc: Doc, clause: Clause | None, setting: Setting) -> None:
        dated = bool(find_dates(doc.text, setting.turn.said_at))
        verdict = worth.judge(doc, clause, to_assistant=setting.to_assistant, dated=dated)
        if verdict is Verdict.REQUEST:
            self._presumed(doc, setting)
        elif verdict is not Verdict.CHATTER and self._place(doc, clause, setting, verdict):
            return
        elif not setting.to_assistant and not self._answered and (view := implied.view(doc, setting.listeners)):
            (said,) = self._parser.parse([view])
            self._slight.add(len(self.facts))
            self._keep([replace(self._facts(said, read_clause(said), setting)[0], kind="semantic", relations=())])
        elif not worth.dangling(doc) and worth.substance(doc) >= 1:
            self._topic = None

    def _place(self, doc: Doc, clause: Clause | None, setting: Setting, verdict: Verdict) -> bool:
        """Keeps a clause, with whatever it needs in order to be understood. False if that cannot be found."""
        loose = worth.dangling(doc)
        meant = self._referents.resolve(loose, setting)
        loose = [word for word in loose if word.i not in meant]
        fact, *others = self._facts(doc, clause, setting)
        weight = worth.substance(doc)
        kept = verdict is Verdict.KEEP or bool(clause and not loose and self._stands_alone(clause, fact, setting))
        shown = bool(setting.attachment) and setting.attachment in fact.text
        leans = bool(loose) or (clause is not None and not kept and _goes_on(clause))
        if leans and (self._answered or not shown) and self._join(fact, weight, loose, kept=kept):
            return True
        whole = kept and (shown or not loose)
        if self._is_answer(doc, setting, kept=kept) and (not whole or (not _claims(fact) and _leaves_unsaid(setting))):
            fact = _as_answer(fact, setting)
        elif whole:
            if not shown and not _claims(fact) and not fact.occurred and worth.is_vague(doc, clause):
                self._topic, self._aside = None, fact
                return False
            if not shown and _is_slight(fact, doc):
                self._slight.add(len(self.facts))
        elif kept and (completed := self._completed(fact, doc, loose, setting)):
            fact = completed
        elif not (shown and clause is not None and (_has_name(doc) or (weight >= 2 and not self._answered))):
            if clause and not loose and worth.substance(clause.who) > 0:
                self._aside = fact
            return False
        self._keep([fact, *others])
        return True

    def _completed(self, fact: Fact, doc: Doc, loose: list[Token], setting: Setting) -> Fact | None:
        """A fact with a loose pronoun and no earlier fact to join, if it can still be understood."""
        if self._aside and not self._answered and any(word.lower_ in ("it", "they", "them") for word in loose):
            return replace(fact, text=f"{self._aside.text} {fact.text}", entities=self._aside.entities + fact.entities)
        opens = any(word.dep_ in SUBJECTS or word.lower_ in lexicon.HE_OR_SHE for word in loose)
        if setting.attachment and not opens:
            return _with_attachment(fact, setting)
        anchored = bool(fact.occurred) or _has_name(doc) or any(word.like_num for word in doc)
        if setting.to_assistant and (not anchored or (opens and not _has_name(doc))):
            return None
        return fact if worth.substance(doc) >= (2 if anchored else 3) and (anchored or not opens) else None

    def _facts(self, doc: Doc, clause: Clause | None, setting: Setting) -> list[Fact]:
        first, *others = facts_of(doc, clause, setting, self._referents.resolve(worth.dangling(doc), setting))
        return [_with_attachment(first, setting) if prose.points_at_attachment(doc.text) else first, *others]

    def _keep(self, facts: list[Fact]) -> None:
        self._topic = len(self.facts)
        self.facts.extend(facts)

    def _stands_alone(self, clause: Clause, fact: Fact, setting: Setting) -> bool:
        """Whether a clause that leaves the speaker out is about their people or work, and not the world at large."""
        subject = clause.subject
        if subject.lower_ in lexicon.HE_OR_SHE or self._referents.knows(subject.text):
            return clause.modal != "must"
        if not setting.short:
            return False
        if is_name(subject):
            personal = bool(fact.relations) and fact.relations[0].predicate in _PERSONAL
            first_name = len(clause.who) == 1 and subject.ent_type_ not in ("GPE", "LOC", "NORP")
            told = fact.occurred is not None or "?" not in setting.turn.text
            return personal or (first_name and told and clause.lemma != "be" and clause.modal != "must")
        definite = clause.who[0].lower_ == "the" or len(clause.who) == 1
        if definite and worth.is_animate(subject) and clause.tense == "past":
            return self._topic is None and worth.substance(clause.doc) >= 2
        if not setting.to_assistant:
            return self._topic is None and _goes_on(clause) and worth.substance(clause.doc) >= 2.5
        return definite and subject.lemma_.lower() in lexicon.WORKPLACE and bool(_RULE.search(clause.doc.text))

    def _join(self, detail: Fact, weight: float, loose: list[Token], *, kept: bool) -> bool:
        if self._topic is None or weight < 1:
            return False
        fact = self.facts[self._topic]
        if any(word.lower_ in lexicon.HE_OR_SHE for word in loose) and not _tells_of_somebody(fact):
            return False
        if any(word.lower_ in lexicon.THEY for word in loose) and not _SEVERAL.search(fact.text):
            return False
        if weight < 1.5 and any(word.lower_ == "that" for word in loose) and not kept:
            return False
        if self._topic < self._start:
            # Across turns, "that" is as likely to be what the other has just said.
            sure = any(word.lower_ not in ("that", "those") for word in loose)
            if not sure or not (kept or weight >= 1.5):
                return False
        if len(fact.text) + len(detail.text) > LONGEST_JOINED:
            return False
        self._slight.discard(self._topic)
        self.facts[self._topic] = replace(
            fact,
            text=f"{fact.text} {_without_repeat(detail.text, fact.text)}",
            turns=tuple(sorted({*fact.turns, *detail.turns})),
            occurred=fact.occurred or detail.occurred,
            entities=tuple({entity.key: entity for entity in (*fact.entities, *detail.entities)}.values()),
        )
        return True

    def _is_answer(self, doc: Doc, setting: Setting, *, kept: bool) -> bool:
        question = setting.question
        if self._answered or not 0 < len(question) <= LONGEST_QUESTION or _SMALL_TALK.match(question):
            return False
        if not question.endswith("?") or (setting.to_assistant and re.match(r"I (?:think I )?will", doc.text)):
            return False
        offers = _OFFER.search(question) and (setting.to_assistant or not _INQUIRY.match(question))
        if offers or (setting.to_assistant and not re.search(r"\byour?\b", question)):
            return False
        if _has_name(doc) or any(word.like_num and word.lower_ != "one" for word in doc):
            return True
        # The less the question says, the more the reply must.
        open_ended = re.match(r"(?:what|which|where|when|who|how|why)\b", question, re.I)
        needed = (0.5 if kept else 1.5) + (0 if open_ended else 0.5) + (0 if _subjects(question) else 1)
        return worth.substance(doc) >= needed and any(word.pos_ in NOUNS or word.pos_ == "VERB" for word in doc)


def _subjects(question: str) -> list[str]:
    return [word for word in re.findall(r"[a-z]{4,}", question.lower()) if not word.startswith(_EMPTY_STEMS)]


def _leaves_unsaid(setting: Setting) -> bool:
    """Whether only the question says what the reply is about, as with "What got you into running?"."""
    if not re.match(r"(?:what|which|where|when|who|how|why)\b.*\byour?\b", setting.question, re.I):
        return False
    asked = _subjects(setting.question)
    reply = setting.turn.text[:1000].lower()
    return bool(asked) and not any(word[:4] in reply for word in asked)


def _named(fact: Fact) -> tuple[Mention, ...]:
    return (*fact.entities, *(relation.object for relation in fact.relations))


def _tells_of_somebody(fact: Fact) -> bool:
    """The recogniser takes many a rare name for a thing or an organisation, so any name but a place's may be one."""
    named = _named(fact)
    if any(one.type in ("person", "animal") or (one.type != "place" and one.name[0].isupper()) for one in named):
        return True
    others = any(
        relation.subject.key != USER and not fact.text.startswith(relation.subject.name) for relation in fact.relations
    )
    return others or bool(re.search(r"\b(?:girl|boy|guy|man|woman|lady|someone|he|she)\b", fact.text))


def _claims(fact: Fact) -> bool:
    return fact.kind == "semantic" and bool(fact.relations)


def _is_slight(fact: Fact, doc: Doc) -> bool:
    if _claims(fact) or fact.occurred or _has_name(doc):
        return False
    if any(entity.type in ("activity", "event", "place") for entity in _named(fact)) and worth.substance(doc) >= 1.5:
        return False
    return worth.substance(doc) < (2 if fact.kind == "episodic" else 2.5)


def _has_name(doc: Doc) -> bool:
    return any(is_name(word) for word in doc)


def _goes_on(clause: Clause) -> bool:
    """As "The staff were rude" does, after "I stayed at the Grand"."""
    return clause.who[0].lower_ == "the" and clause.tense == "past" and worth.substance(clause.doc) >= 2


def _as_answer(fact: Fact, setting: Setting) -> Fact:
    text = f'Asked "{capitalised(setting.question)}", {setting.voice.name} said: {fact.text}'
    return replace(fact, text=text, turns=(setting.index - 1, setting.index), relations=(), confidence=0.8)


def _without_repeat(text: str, before: str) -> str:
    """An attachment is described once."""
    start, _, described = text.rpartition(" (")
    return f"{start}." if start and described.rstrip(").") in before else text


def _with_attachment(fact: Fact, setting: Setting) -> Fact:
    if not setting.attachment or setting.attachment in fact.text:
        return fact
    return replace(fact, text=f"{fact.text[:-1]} ({setting.attachment}).")
