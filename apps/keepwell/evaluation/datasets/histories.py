"""Reads LoCoMo and LongMemEval as their authors publish them. Their labels are never sent to the store."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, RootModel

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject, Name, parse
from keepwell.evaluation.benchmarks import LOCOMO, LONGMEMEVAL
from keepwell.evaluation.datasets.files import entries
from keepwell.language.inference.answers import storable

# Category 5, the adversarial questions, is left out because it has no answers.
_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_TIME_LAYOUTS = ("%I:%M %p on %d %B, %Y", "%Y/%m/%d (%a) %H:%M", "%d.%m.%Y, %H:%M:%S")

Evidence = tuple[str, str]
"""A message that supports an answer, as its conversation's id and its own id."""


@dataclass(frozen=True)
class Case:
    query: str
    asked_at: datetime
    category: str
    evidence: frozenset[Evidence]
    """This is empty if the question's retrieval cannot be scored."""
    answer: str | None
    unanswerable: bool = False


@dataclass(frozen=True)
class History:
    """All that one user said, as bodies for POST /v1/messages, and the questions about it."""

    conversations: list[JsonObject]
    cases: list[Case]
    adversarial: int = 0
    """The number of adversarial questions, which are not among `cases` and are never scored."""


def stream_histories(path: Path, benchmark: str | None = None) -> Iterator[History]:
    """Yields a history for each of the file's entries. If `benchmark` is given, every entry must belong to it."""
    for number, entry in enumerate(entries(path), 1):
        names = entry.keys() if isinstance(entry, dict) else set()
        if "conversation" in names:
            found = LOCOMO
        elif "haystack_sessions" in names:
            found = LONGMEMEVAL
        else:
            raise Invalid(
                f"{path.name} is not a {LOCOMO} or {LONGMEMEVAL} file: "
                f"entry {number} has neither `conversation` nor `haystack_sessions`."
            )
        if benchmark not in (None, found):
            raise Invalid(f"Entry {number} of {path.name} is of {found}: use `keepwell eval {found.lower()}`.")
        try:
            yield (
                _locomo(parse(_LocomoSample, entry))
                if found == LOCOMO
                else _longmemeval(parse(_LongMemEvalInstance, entry))
            )
        except Invalid as error:
            raise Invalid(f"Entry {number} of {path.name} is damaged: {error.detail}") from None


def read_histories(path: Path) -> list[History]:
    """Returns the file's histories with only those questions that have evidence."""
    histories = []
    for history in stream_histories(path):
        if cases := [case for case in history.cases if case.evidence]:
            histories.append(replace(history, cases=cases))
    if not histories:
        raise Invalid(f"{path.name} has no question with evidence.")
    return histories


def _instant(text: object) -> datetime:
    for layout in _TIME_LAYOUTS:
        with suppress(ValueError):
            return datetime.strptime(str(text).strip(), layout).replace(tzinfo=UTC)
    raise ValueError(f"{text!r:.60} is not a time such as '1:56 pm on 8 May, 2023' or '2023/05/08 (Mon) 13:56'")


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("is blank")
    return text


_Time = Annotated[datetime, BeforeValidator(_instant)]
_MessageText = Annotated[str, Field(max_length=limits.MESSAGE_CHARACTERS), AfterValidator(storable)]
_Query = Annotated[str, Field(max_length=limits.QUERY_CHARACTERS), AfterValidator(_not_blank)]


class _DatasetShape(BaseModel):
    # Some answers are numbers.
    model_config = ConfigDict(coerce_numbers_to_str=True)


class _LocomoTurn(_DatasetShape):
    speaker: Name
    dia_id: str
    text: _MessageText
    blip_caption: _MessageText | None = None


class _LocomoQuestion(_DatasetShape):
    question: _Query
    answer: str | None = None
    evidence: list[str] = []
    category: Annotated[int, Field(ge=1, le=5)]


class _LocomoSample(_DatasetShape):
    conversation: dict[str, Any]
    qa: list[_LocomoQuestion]


class _LongMemEvalTurn(_DatasetShape):
    role: Literal["user", "assistant", "system"]
    content: _MessageText
    has_answer: bool | None = None


class _LongMemEvalInstance(_DatasetShape):
    question_id: str
    question_type: Name
    question: _Query
    question_date: _Time
    answer: str | None = None
    haystack_dates: list[_Time]
    haystack_sessions: list[list[_LongMemEvalTurn]]


_Sessions = RootModel[dict[str, list[_LocomoTurn]]]
_Times = RootModel[dict[str, _Time]]


def _locomo(sample: _LocomoSample) -> History:
    chat = sample.conversation
    numbers = sorted(
        int(name.removeprefix("session_")) for name in chat if re.fullmatch(r"session_(0|[1-9][0-9]{0,8})", name)
    )
    if not numbers:
        raise Invalid.field("conversation", "has no session, such as session_1")
    sessions = parse(_Sessions, {f"session_{n}": chat[f"session_{n}"] for n in numbers}).root
    times = parse(_Times, {f"{name}_date_time": chat.get(f"{name}_date_time") for name in sessions}).root
    conversations = list[JsonObject]()
    message_ids = {}
    for number, turns, held_at in zip(map(str, numbers), sessions.values(), times.values(), strict=True):
        messages = []
        for position, turn in enumerate(turns):
            photo = f" [photo: {turn.blip_caption}]" if turn.blip_caption else ""
            messages.append({"id": str(position), "role": "user", "name": turn.speaker, "content": turn.text + photo})
            message_ids[turn.dia_id] = (number, str(position))
        conversations.append({"conversation_id": number, "timestamp": held_at, "messages": messages})
    cases = []
    for question in sample.qa:
        if category := _LOCOMO_CATEGORIES.get(question.category):
            # Some strings hold several ids, and a few ids name no turn.
            cited = re.findall(r"D\d+:\d+", " ".join(question.evidence))
            evidence = frozenset(message_ids[turn] for turn in cited if turn in message_ids)
            cases.append(Case(question.question, max(times.values()), category, evidence, question.answer))
    return History([one for one in conversations if one["messages"]], cases, len(sample.qa) - len(cases))


def _longmemeval(instance: _LongMemEvalInstance) -> History:
    dates = instance.haystack_dates
    sessions = instance.haystack_sessions
    if len(dates) != len(sessions):
        raise Invalid.field("haystack_dates", f"has {len(dates)} dates for {len(sessions)} sessions")
    conversations = list[JsonObject]()
    evidence = set()
    for number, (held_at, turns) in enumerate(sorted(zip(dates, sessions, strict=True), key=lambda pair: pair[0])):
        messages = [{"id": str(index), "role": turn.role, "content": turn.content} for index, turn in enumerate(turns)]
        conversations.append({"conversation_id": str(number), "timestamp": held_at, "messages": messages})
        evidence |= {(str(number), str(index)) for index, turn in enumerate(turns) if turn.has_answer}
    unanswerable = instance.question_id.endswith("_abs")
    scored = frozenset(() if unanswerable else evidence)
    case = Case(
        instance.question, instance.question_date, instance.question_type, scored, instance.answer, unanswerable
    )
    return History([one for one in conversations if one["messages"]], [case])
