"""Reads LoCoMo and LongMemEval as their authors publish them. Labels stay here, and never reach the store."""

import gzip
import json
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject

_LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}

Evidence = tuple[str, str]
"""A conversation's id and a message's."""


@dataclass(frozen=True)
class Case:
    query: str
    asked_at: datetime
    category: str
    evidence: frozenset[Evidence]


@dataclass(frozen=True)
class History:
    """All that one user said, as bodies for POST /v1/messages, and the questions about it."""

    conversations: list[JsonObject]
    cases: list[Case]


def read_histories(path: Path) -> list[History]:
    try:
        content = path.read_bytes()
        entries = json.loads(gzip.decompress(content) if path.suffix.lower() == ".gz" else content)
        histories = [_locomo(entry) if "conversation" in entry else _longmemeval(entry) for entry in entries]
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Invalid(f"{path.name} is not a LoCoMo or LongMemEval file ({type(error).__name__}: {error}).") from None
    if not any(history.cases for history in histories):
        raise Invalid(f"{path.name} has no question with evidence.")
    return [history for history in histories if history.cases]


def _locomo(entry: dict[str, Any]) -> History:
    chat, conversations, places = entry["conversation"], list[JsonObject](), {}
    for number in sorted(int(name[8:]) for name in chat if re.fullmatch(r"session_\d+", name)):
        messages = []
        for position, turn in enumerate(chat[f"session_{number}"]):
            photo = f" [photo: {turn['blip_caption']}]" if turn.get("blip_caption") else ""
            messages.append(
                {"id": str(position), "role": "user", "name": turn["speaker"], "content": turn["text"] + photo}
            )
            places[turn["dia_id"]] = (str(number), str(position))
        held = datetime.strptime(chat[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        conversations.append({"conversation_id": str(number), "timestamp": held, "messages": messages})
    asked_at = max(conversation["timestamp"] for conversation in conversations)
    cases = []
    for question in entry["qa"]:
        cited = re.findall(r"D\d+:\d+", " ".join(question.get("evidence", [])))
        evidence = frozenset(places[turn] for turn in cited if turn in places)
        if evidence and question["category"] in _LOCOMO_CATEGORIES:
            cases.append(Case(question["question"], asked_at, _LOCOMO_CATEGORIES[question["category"]], evidence))
    return History([one for one in conversations if one["messages"]], cases)


def _longmemeval(entry: dict[str, Any]) -> History:
    def instant(text: str) -> datetime:
        return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)

    conversations, evidence = [], set()
    dated = sorted(zip(entry["haystack_dates"], entry["haystack_sessions"], strict=True), key=lambda pair: pair[0])
    for number, (held, turns) in enumerate(dated):
        messages = [{"id": str(at), "role": turn["role"], "content": turn["content"]} for at, turn in enumerate(turns)]
        conversations.append({"conversation_id": str(number), "timestamp": instant(held), "messages": messages})
        evidence |= {(str(number), str(at)) for at, turn in enumerate(turns) if turn.get("has_answer")}
    case = Case(entry["question"], instant(entry["question_date"]), entry["question_type"], frozenset(evidence))
    answerable = evidence and not entry["question_id"].endswith("_abs")
    return History([one for one in conversations if one["messages"]], [case] if answerable else [])
