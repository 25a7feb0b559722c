"""The main inputs, at any size."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from random import Random

from tests.proofs.talk import question, statement

Body = Mapping[str, object] | bytes


@dataclass(frozen=True)
class Input:
    name: str
    size: int
    """Ten times this is at or near the limit where there is a low one, so that fixed costs hide little."""
    where: str
    body: Callable[[Random, int], Body]


def _user(dice: Random) -> dict[str, object]:
    return {"user_id": f"{dice.getrandbits(48):x}"}


def _statements(dice: Random, count: int) -> list[str]:
    return [statement(dice, str(dice.randrange(10**6))) for _ in range(count)]


def _prose(dice: Random, characters: int) -> str:
    return " ".join(_statements(dice, characters // 50))[:characters]


def _dates(dice: Random, characters: int) -> str:
    words = ["from", "last", "May", "3", "to", "2020", "and", "two", "weeks", "ago", "Friday", "before"]
    return " ".join(dice.choices(words, k=characters))[:characters]


def _said(*texts: str) -> dict[str, object]:
    return {"messages": [{"role": "user", "content": text} for text in texts]}


def _search(dice: Random, characters: int) -> Body:
    return {"user_id": "ana", "query": " ".join(question(dice) for _ in range(characters // 20))[:characters]}


def _filtered(dice: Random, count: int) -> Body:
    conditions = [{f"metadata.a{number}": {"in": dice.sample(range(10**6), 100)}} for number in range(count)]
    return {"user_id": "ana", "query": "bees", "rerank": False, "filters": {"or": conditions}}


def _rules(dice: Random, count: int) -> Body:
    matches = [{"namespace": [f"n{dice.random()}" for _ in range(50)]} for _ in range(count)]
    return {"rules": [{"name": f"r{at}", "match": match, "effect": "hold"} for at, match in enumerate(matches)]}


def _table(dice: Random, rows: int) -> Body:
    user = _user(dice)["user_id"]
    return "".join(["user_id;text\n", *(f"{user};{text}\n" for text in _statements(dice, rows))]).encode()


def _lines(dice: Random, rows: int) -> Body:
    user = _user(dice)
    return "\n".join(json.dumps(user | {"text": text}) for text in _statements(dice, rows)).encode()


def _wide_row(dice: Random, members: int) -> Body:
    return json.dumps(_user(dice) | {"text": "Wide."} | {f"a{number}": 1 for number in range(members)}).encode()


_MEMORY = "POST /v1/memories"
_MESSAGES = "POST /v1/messages?wait=120"
_IMPORT = "POST /v1/imports?wait=120"
_DOCUMENT = "PUT /v1/documents/notes?wait=120"
INPUTS = [
    Input("memory: characters", 3200, _MEMORY, lambda dice, size: _user(dice) | {"text": _prose(dice, size)}),
    Input("memory: characters of dates", 3200, _MEMORY, lambda dice, size: _user(dice) | {"text": _dates(dice, size)}),
    Input("messages: count", 20, _MESSAGES, lambda dice, size: _user(dice) | _said(*_statements(dice, size))),
    Input("message: characters", 2000, _MESSAGES, lambda dice, size: _user(dice) | _said(_prose(dice, size))),
    Input("document: characters", 5000, _DOCUMENT, lambda dice, size: _user(dice) | {"text": _prose(dice, size)}),
    Input("query: characters", 800, "POST /v1/search", _search),
    Input("filter: conditions of 100 values", 10, "POST /v1/search", _filtered),
    Input("CSV import: rows", 50, _IMPORT, _table),
    Input("JSON Lines, dry run: rows", 200, f"{_IMPORT}&dry_run=true", _lines),
    Input("JSON, dry run: members of a row", 200, f"{_IMPORT}&dry_run=true", _wide_row),
    Input("policy: rules of 50 names", 20, "PUT /v1/policy", _rules),
]
