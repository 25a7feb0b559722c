"""Breaks a conversation into parsed clauses, a bounded batch at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice
from typing import TYPE_CHECKING

from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.local import changes, clauses, fragments, implied, language, lexicon, prose, spelling
from keepwell.writing.extraction.local.grammar import capitalised, is_finite
from keepwell.writing.extraction.local.parser import Parser
from keepwell.writing.extraction.local.voice import Voice

if TYPE_CHECKING:
    from spacy.tokens import Doc

BATCH = 200  # sentences
SHORT_TURN = 600  # characters
SHORT_REPLY = 120  # characters
_FIRST_PERSON = re.compile(rf"\b{lexicon.either(lexicon.FIRST_PERSON)}\b", re.I)
_SECOND_PERSON = re.compile(r"\byour?\b", re.I)
_PRESUMING = re.compile(r"\b(?:my|our|since|because|given|considering|now that|as (?:an?|someone))\b|\w I \w", re.I)
_REACTION = re.compile(
    r"(?:that|this|those|it) (?:\w+ly )?(?:sounds?|looks?|seems?|must)\b|(?:sounds|looks|what an?|keep|good luck)\b",
    re.I,
)


class Form(Enum):
    STATEMENT = auto()
    QUESTION = auto()
    ORDERED = auto()
    """Kept whatever it says, such as what follows "Remember that"."""
    ANSWER = auto()
    """A statement put together from a question and a short reply."""
    ADVICE = auto()
    """What one person recommends to another."""
    FOREIGN = auto()


@dataclass(frozen=True, eq=False)
class Setting:
    """What the remarks of one turn share."""

    index: int
    turn: Turn
    voice: Voice
    listeners: tuple[str, ...]
    question: str
    """The one that the turn before ended on."""
    attachment: str
    after_attachment: bool
    """The turn before showed something, which "it" may mean."""

    @property
    def to_assistant(self) -> bool:
        return not self.listeners

    @property
    def short(self) -> bool:
        return len(self.turn.text) <= SHORT_TURN


@dataclass(frozen=True)
class Remark:
    setting: Setting
    text: str
    form: Form = Form.STATEMENT
    doc: Doc | None = None


def remarks(turns: Sequence[Turn], parser: Parser, checkpoint: Callable[[], None]) -> Iterator[Remark]:
    pending = _sentences(turns, parser.dictionary)
    while batch := list(islice(pending, BATCH)):
        checkpoint()
        batch = _parsed([remark for remark in batch if remark.text], parser)
        for _ in range(2):  # a clause may itself hold a list
            batch = _parsed([part for remark in batch for part in _parts(remark)], parser)
        parser.mark_names([remark.doc for remark in batch if remark.doc and _has_name(remark)])
        yield from batch


def _has_name(remark: Remark) -> bool:
    return remark.doc is not None and any(word.pos_ == "PROPN" for word in remark.doc)


def _parsed(batch: list[Remark], parser: Parser) -> list[Remark]:
    def waits(remark: Remark) -> bool:
        return remark.doc is None and remark.form is not Form.FOREIGN

    docs = iter(parser.parse([remark.text for remark in batch if waits(remark)]))
    return [replace(remark, doc=next(docs)) if waits(remark) else remark for remark in batch]


def _parts(remark: Remark) -> list[Remark]:
    if remark.doc is None or remark.form in (Form.QUESTION, Form.ADVICE):
        return [remark]
    parts = clauses.split(remark.doc)
    if len(parts) == 1:
        return (
            [Remark(remark.setting, f"I am {remark.text[0].lower()}{remark.text[1:]}")]
            if _is_caption(remark)
            else [remark]
        )
    ordered = remark.form is Form.ORDERED
    opened = (_plain(part, remark.setting) for part in parts)
    return [
        Remark(remark.setting, part, remark.form)
        for part in opened
        if part and (ordered or _may_matter(part, remark.setting))
    ]


def _plain(clause: str, setting: Setting) -> str:
    opened = capitalised(spelling.with_subject(spelling.without_openers(clause, setting.listeners)))
    return opened if opened.endswith("?") else changes.reworded(opened, setting.turn.text)


def _is_caption(remark: Remark) -> bool:
    """As in "Training for a marathon!". Said to an assistant, it may be a heading, unless it has a "my"."""
    doc = remark.doc
    if doc is None or len(doc) < 2 or remark.form is not Form.STATEMENT:
        return False
    if remark.setting.to_assistant and not (remark.setting.short and re.match(r"(?:\w+ ){1,3}my ", remark.text)):
        return False
    verb = doc[1] if doc[0].lower_ in ("just", "also") else doc[0]
    whole = any(is_finite(word) or word.lower_ in lexicon.SECOND_PERSON for word in doc)
    return verb.tag_ == "VBG" and verb.dep_ == "ROOT" and not whole


def _settings(turns: Sequence[Turn]) -> Iterator[Setting]:
    speakers = list(dict.fromkeys(turn.speaker for turn in turns if turn.role == "user" and turn.speaker))
    last_fresh = max((index for index, turn in enumerate(turns) if turn.fresh), default=-1)
    playing = False
    for index, turn in enumerate(turns[: last_fresh + 1]):
        if turn.role != "user":
            continue
        playing = prose.in_role_play(turn.text, before=playing)
        # Of the earlier turns, only the latest can be what a pronoun refers to.
        if playing or not (turn.fresh or any(later.fresh for later in turns[index : index + 5])):
            continue
        listeners = tuple(islice((name for name in speakers if name != turn.speaker), 20))
        voice = Voice(turn.speaker.strip(), listeners[0] if len(listeners) == 1 else "")
        question = _question(turns[index - 1], turn) if index else ""
        shown = index > 0 and turns[index - 1].role == "user" and bool(prose.attachment(turns[index - 1].text))
        yield Setting(index, turn, voice, listeners, question, prose.attachment(turn.text), shown)


def _question(before: Turn, turn: Turn) -> str:
    if before.role not in ("user", "assistant") or (before.role == "user" and before.speaker == turn.speaker):
        return ""
    asked = [sentence for sentence in list(prose.sentences(before.text[-600:]))[-3:] if sentence.endswith("?")]
    if not asked:
        return ""
    return spelling.without_openers(spelling.tidy(asked[-1].replace("’", "'"), frozenset()), [turn.speaker])


def _sentences(turns: Sequence[Turn], dictionary: frozenset[str]) -> Iterator[Remark]:
    for setting in _settings(turns):
        if setting.attachment and not any(prose.sentences(setting.turn.text)):
            yield Remark(setting, "Take a look")  # what a message with no words of its own amounts to
        for position, (sentence, own) in enumerate(prose.own_sentences(setting.turn.text)):
            found = list(_read(sentence, setting, dictionary, own=own, first=position == 0))
            # An empty remark counts towards the batch, so that filler does not put off the next checkpoint.
            yield from found or [Remark(setting, "")]


def _read(sentence: str, setting: Setting, dictionary: frozenset[str], *, own: bool, first: bool) -> Iterator[Remark]:
    if not language.is_english(sentence, dictionary):
        if own and language.is_foreign_statement(sentence):
            yield Remark(setting, sentence, Form.FOREIGN)
        return
    tidied = spelling.tidy(sentence, dictionary)
    text = spelling.without_openers(tidied, setting.listeners)
    if not own:
        return
    if wanted := implied.to_remember(text):
        if setting.to_assistant or re.search(r"(?i:remember) that", text) or _FIRST_PERSON.match(wanted):
            yield Remark(
                setting, capitalised(wanted), Form.ORDERED if setting.to_assistant or "that" in text else Form.STATEMENT
            )
    elif setting.to_assistant and (instruction := implied.standing_instruction(text)):
        yield Remark(setting, instruction, Form.ORDERED)
    elif setting.voice.listener and (proposed := implied.proposal(text)):
        yield Remark(setting, proposed, Form.ORDERED)
    elif (
        first
        and setting.question
        and _is_plain_reply(setting)
        and (answer := implied.from_answer(setting.question, text or tidied))
    ):
        yield Remark(setting, answer, Form.ANSWER)
    elif setting.voice.listener and (advice := implied.recommendation(text)):
        yield Remark(setting, advice, Form.ADVICE)
    else:
        for said in fragments.about_speaker(text, setting.turn.text, setting.question) or [text]:
            yield from _told_or_asked(said, setting)
        if first and (answer := _affirmed(tidied, setting)):
            yield Remark(setting, answer, Form.ANSWER)


def _told_or_asked(text: str, setting: Setting) -> Iterator[Remark]:
    parts = clauses.before_and_question(text)
    for part in parts:
        part = _plain(part, setting)
        presumes = len(parts) > 1 and re.match(r"(?:Since|Because|As|Given|Now that|Being|Considering|While)\b", part)
        if clauses.is_question(part) or presumes:
            placing = " there" in setting.turn.text[:SHORT_TURN] and re.search(r" (?:to|in) [A-Z]", part)
            if presumes or placing or _PRESUMING.search(part):
                yield Remark(setting, part, Form.QUESTION)
        elif _may_matter(part, setting):
            yield Remark(setting, part)


def _affirmed(reply: str, setting: Setting) -> str | None:
    """What a "yes" says when only a few words of comment follow it."""
    commented = re.fullmatch(r"(?i:yes|yeah|yep|yup),(?: (?!no\b|never\b|right\b|if\b)[a-z]+){1,4}[.!]*", reply)
    if not commented or not setting.to_assistant or not _is_plain_reply(setting):
        return None
    return implied.from_answer(setting.question, "yes")


def _is_plain_reply(setting: Setting) -> bool:
    """A "yes" that goes on at length, or with a "but", may not be one."""
    text = setting.turn.text
    return len(text) <= SHORT_REPLY and not re.search(r"^ye.*(?:\bbut\b|\bnot\b|n't|\bused to\b)", text, re.I | re.S)


def _may_matter(text: str, setting: Setting) -> bool:
    """Spares the parser what could never be kept."""
    if _FIRST_PERSON.search(text) or (setting.attachment and prose.points_at_attachment(text)):
        return True
    if not setting.short and len(setting.turn.text) > 4 * SHORT_TURN:
        return False
    if setting.voice.listener and re.match(r"(?:Get|Find|Try|Use|Buy|Look for|Start with)\b", text):
        return True
    return " " in text and not _SECOND_PERSON.search(text) and not _REACTION.match(text)
