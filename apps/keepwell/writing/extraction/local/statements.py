"""Turns the marks of one turn into statements that can each be read alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from keepwell.language.marking.blocks import own_words
from keepwell.language.marking.marks import Mark
from keepwell.writing.extraction.facts import Turn
from keepwell.writing.extraction.local import answers, clauses, referents, sentences, spelling
from keepwell.writing.extraction.local.grammar import read_clause
from keepwell.writing.extraction.local.lexicon import HE_OR_SHE
from keepwell.writing.extraction.local.parser import Parser
from keepwell.writing.extraction.local.referents import Referent
from keepwell.writing.extraction.local.voice import Voice

if TYPE_CHECKING:
    from spacy.tokens import Doc

LONGEST_JOINED = 500  # characters
LONGEST_PARSED = 700  # characters
LONGEST_GAP = 80  # characters between two marks that are kept together
LONGEST_BARE_PHRASE = 5  # words
_ABOUT_SPEAKER = ("constraint", "identity", "preference", "event", "plan")
_CONDITION = re.compile(r"\b(?:if|unless|once|as long as|provided)\b[^,]{5,},? $", re.I)
_GOVERNOR = re.compile(
    r"\w[^,;:]{0,80}\b(?:if|whether|unless|maybe|wish|hope|doubt|thinks?|assumes?|believes?|says|said) $|\bif $", re.I
)
_JOINER = re.compile(r",? (?:and|but|n|&) |, ", re.I)


@dataclass(frozen=True)
class Statement:
    sort: str
    said: str
    """The speaker's words. If they shared a subject with earlier ones, it is put back."""
    doc: Doc | None = None
    """The parse of its main clause. There is none in another language, or if it may say more than one thing."""
    sequel: str = ""
    """The end of `said` that goes on about the main clause, and cannot stand alone."""
    prompt: str = ""
    """What it replies to, if it makes no sense without that."""
    referent: Referent | None = None
    leans_on: tuple[int, ...] = ()
    """The indexes of the earlier turns from which it takes words."""


class TurnReader:
    def __init__(self, turns: Sequence[Turn], index: int, voice: Voice, parser: Parser) -> None:
        self._turns = turns
        self._index = index
        self._voice = voice
        self._parser = parser
        self._turn = turns[index]
        self._text = own_words(self._turn.text)
        self._statements: list[Statement] = []
        self._end = 0
        """Where the last statement ends in the text."""

    def statements(self, checkpoint: Callable[[], None]) -> list[Statement]:
        for mark in self._turn.marks:
            checkpoint()
            start = self._with_condition(mark.start)
            # Code inside a statement is part of it, as in "never run ```rm -rf``` on prod".
            said = self._turn.text if "```" in self._turn.text[start : mark.end] else self._text
            words = spelling.trimmed(said[start : mark.end])
            start = said.index(words, start)
            self._add(replace(mark, start=start, end=start + len(words)), " ".join(words.split()))
            self._end = start + len(words)
        return self._statements

    def _with_condition(self, start: int) -> int:
        """Returns where the statement starts. Without its "if" or its "not sure", it would say more than was said."""
        earliest = max(self._end, sentences.start_of(self._text, start))
        condition = _CONDITION.search(self._text, earliest, start) or _GOVERNOR.search(self._text, earliest, start)
        return condition.start() if condition else start

    def _add(self, mark: Mark, words: str) -> None:
        about_speaker = not mark.needs and mark.sort in _ABOUT_SPEAKER
        traits = words.split(", ")
        if about_speaker and len(traits) > 1 and all(spelling.with_subject(trait) != trait for trait in traits):
            # Each part of "52M, plumber" is a fact of its own.
            self._statements += [Statement(mark.sort, one, self._parse(one, about_speaker=True)) for one in traits]
            return
        statement = Statement(mark.sort, words, self._parse(words, about_speaker=about_speaker))
        if self._turn.role == "assistant":
            self._add_assistants(statement, mark)
        elif mark.needs == "?" and self._opens_reply(mark):
            self._statements.append(self._as_reply(statement))
        elif alone := self._with_shared_subject(statement, mark) or self._with_referent(statement, mark):
            self._add_alone(alone)
        elif mark.needs == "?" or self._leans_back(statement, mark):
            self._add_leaning(statement, mark)
        elif _is_bare_phrase(statement):
            self._add_phrase(statement, mark)
        else:
            self._add_alone(statement)

    def _add_assistants(self, statement: Statement, mark: Mark) -> None:
        """The assistant's account of one piece of work stays together, and its promises stand apart from that."""
        leans = self._leans_back(statement, mark) or _is_bare_phrase(statement)
        sort_before = self._statements[-1].sort if self._statements else None
        if (leans or sort_before == mark.sort) and self._join(statement, mark):
            if mark.sort == "commitment":
                self._statements[-1] = replace(self._statements[-1], sort="commitment")
        elif leans:
            self._add_with_earlier_words(statement, mark)
        else:
            self._statements.append(statement)

    def _add_alone(self, statement: Statement) -> None:
        parts = clauses.split(statement.doc) if statement.doc and not statement.referent else []
        if len(parts) < 2:
            self._statements.append(statement)
            return
        for part in parts:
            sort = "constraint" if " allergic to " in part else statement.sort
            self._add_alone(replace(statement, sort=sort, said=part, doc=self._parse(part)))

    def _add_leaning(self, statement: Statement, mark: Mark) -> None:
        if not self._join(statement, mark):
            self._add_with_earlier_words(statement, mark)
        elif mark.sort == "constraint":
            # It loses its parse, and so its claim, so that nothing ends the constraint by ending its neighbour.
            self._statements[-1] = replace(self._statements[-1], sort="constraint", doc=None, referent=None)

    def _add_phrase(self, statement: Statement, mark: Mark) -> None:
        """Words such as "no broiler" make sense with the rest of their sentence, or with what they reply to."""
        in_same_sentence = self._statements and sentences.start_of(self._text, mark.start) < self._end
        sorts = (mark.sort, self._statements[-1].sort) if in_same_sentence else ("constraint",)
        if "constraint" in sorts or not self._join(statement, mark):
            self._statements.append(self._as_reply(statement))

    def _join(self, statement: Statement, mark: Mark) -> bool:
        """Adds the words to the statement before, with whatever lies between, unless that is far off."""
        gap = self._text[self._end : mark.start]
        if not self._statements or len(gap) > LONGEST_GAP:
            return False
        previous = self._statements[-1]
        sequel = re.sub(r"\s+", " ", re.sub(r"^\s*\n", ". ", gap)) + statement.said
        if len(previous.said + sequel) > LONGEST_JOINED:
            return False
        self._statements[-1] = replace(previous, said=previous.said + sequel, sequel=previous.sequel + sequel)
        return True

    def _add_with_earlier_words(self, statement: Statement, mark: Mark) -> None:
        """Keeps the words with those before them in the turn or, if there are hardly any, with what they reply to."""
        before = self._text[: mark.start].rstrip(" .!?,;\n。，")
        start = sentences.start_of(self._text, max(0, len(before) - 1))
        if len(before[start:].split()) > 2 or (self._turn.foreign and before):
            statement = Statement(statement.sort, " ".join(self._text[start : mark.end].split()))
            if not referents.loose_words(self._parse(statement.said)):
                self._statements.append(statement)
                return
        self._statements.append(self._as_reply(statement))

    @cached_property
    def _replied_to(self) -> tuple[int, str]:
        """Returns the index of the turn that this one replies to, and the words of it that a reply needs."""
        if self._turn.role == "assistant":
            # It replies to the user's request, whatever tools it has called since.
            for index in reversed(range(self._index)):
                if self._turns[index].role == "user":
                    return index, sentences.opening_of(own_words(self._turns[index].text))
        elif self._index and self._turns[self._index - 1].role in ("user", "assistant"):
            return self._index - 1, sentences.prompt_in(own_words(self._turns[self._index - 1].text))
        return self._index, ""

    def _as_reply(self, statement: Statement) -> Statement:
        asked, prompt = self._replied_to
        if not prompt:
            return statement
        statement = replace(statement, leans_on=(asked,))
        is_whole_reply = len(self._turn.text) - len(statement.said) < 3 and self._turn.role == "user"
        question = spelling.tidy(sentences.split(prompt)[-1], frozenset())
        if is_whole_reply and (combined := answers.combined(question, statement.said)):
            return replace(statement, said=combined, doc=self._parse(combined))
        return replace(statement, prompt=prompt)

    def _opens_reply(self, mark: Mark) -> bool:
        """Tells whether the words answer a question, and are not the rest of an answer that has been begun."""
        if self._statements and self._statements[-1].prompt and mark.start - self._end < LONGEST_GAP:
            return False
        return not mark.start or self._replied_to[1].endswith(("?", "？"))

    def _with_shared_subject(self, statement: Statement, mark: Mark) -> Statement | None:
        previous = self._statements[-1] if self._statements else None
        if not previous or not previous.doc or previous.sequel or previous.prompt:
            return None
        if not statement.doc or read_clause(statement.doc) or referents.loose_words(statement.doc):
            return None
        if mark.sort == "instruction" or not _JOINER.fullmatch(self._text[self._end : mark.start]):
            return None
        [both] = self._parser.parse([f"{previous.doc.text} and {statement.doc.text}"])
        said = clauses.completed(both, len(previous.doc) + 1)
        return replace(previous, sort=statement.sort, said=said, doc=self._parse(said)) if said else None

    def _with_referent(self, statement: Statement, mark: Mark) -> Statement | None:
        loose = referents.loose_words(statement.doc)
        # If the question has a "she" too, that is whom the reply means.
        if not loose or not referents.can_resolve(loose) or _asks_about_someone(self._replied_to[1]):
            return None
        earlier = {self._index: self._text[: mark.start]}
        for index in reversed(range(max(0, self._index - 2), self._index)):
            turn = self._turns[index]
            if (turn.role, turn.speaker) == (self._turn.role, self._turn.speaker):
                earlier[index] = own_words(turn.text)
        for index, text in earlier.items():
            latest = sentences.split(text[-2 * sentences.REACH :])[-3:]
            docs = self._parser.parse([spelling.tidy(sentence, self._parser.dictionary) for sentence in latest])
            self._parser.mark_names(docs)
            if referents.speaks_of_anyone(docs, self._voice):
                found = referents.resolve(loose[0], docs, self._voice)
                return replace(statement, referent=found, leans_on=(index,)) if found else None
        return None

    def _leans_back(self, statement: Statement, mark: Mark) -> bool:
        """Tells whether the words need earlier ones. The parse has a say, since a wrong join welds two facts."""
        doc = statement.doc
        if doc is None:
            return mark.needs == "+"
        if referents.loose_words(doc):
            return True
        if clause := read_clause(doc):
            is_own_state = doc[0].lower_ in ("i", "my", "we", "our") and clause.tense == "present"
            return mark.needs == "+" and not is_own_state
        # With no subject, it can stand only at the start of a clause.
        before = self._text[sentences.start_of(self._text, mark.start) : mark.start].rstrip()
        is_inside_clause = len(before.split()) > 1 and before[-1].isalnum()
        return mark.needs == "+" or (is_inside_clause and mark.sort != "instruction" and doc[0].lower_ != "my")

    def _parse(self, words: str, *, about_speaker: bool = False) -> Doc | None:
        if self._turn.foreign or len(words) > LONGEST_PARSED:
            return None
        tidied = spelling.tidy(words, self._parser.dictionary)
        [doc] = self._parser.parse([spelling.with_subject(tidied) if about_speaker else tidied])
        return doc if len(doc) else None


def _asks_about_someone(prompt: str) -> bool:
    return prompt.endswith("?") and not HE_OR_SHE.isdisjoint(re.findall(r"\w+", prompt.lower()))


def _is_bare_phrase(statement: Statement) -> bool:
    doc = statement.doc
    if doc is None or statement.sort == "instruction" or doc[0].lower_ == "my" or read_clause(doc):
        return False
    return len(doc) <= LONGEST_BARE_PHRASE
