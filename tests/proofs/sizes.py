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


def _user(rng: Random) -> dict[str, object]:
    return {"user_id": f"{rng.getrandbits(48):x}"}


def _statements(rng: Random, count: int) -> list[str]:
    return [statement(rng, str(rng.randrange(10**6))) for _ in range(count)]


def _prose(rng: Random, characters: int) -> str:
    return " ".join(_statements(rng, characters // 50))[:characters]


def _dates(rng: Random, characters: int) -> str:
    words = ["from", "last", "May", "3", "to", "2020", "and", "two", "weeks", "ago", "Friday", "before"]
    return " ".join(rng.choices(words, k=characters))[:characters]


def _said(*texts: str) -> dict[str, object]:
    return {"messages": [{"role": "user", "content": text} for text in texts]}


def _search(rng: Random, characters: int) -> Body:
    return {"user_id": "ana", "query": " ".join(question(rng) for _ in range(characters // 20))[:characters]}


def _filtered(rng: Random, count: int) -> Body:
    conditions = [{f"metadata.a{number}": {"in": rng.sample(range(10**6), 100)}} for number in range(count)]
    return {"user_id": "ana", "query": "bees", "rerank": False, "filters": {"or": conditions}}


def _rules(rng: Random, count: int) -> Body:
    matches = [{"namespace": [f"n{rng.random()}" for _ in range(50)]} for _ in range(count)]
    return {"rules": [{"name": f"r{at}", "match": match, "effect": "hold"} for at, match in enumerate(matches)]}


def _table(rng: Random, rows: int) -> Body:
    user = _user(rng)["user_id"]
    return "".join(["user_id;text\n", *(f"{user};{text}\n" for text in _statements(rng, rows))]).encode()


def _lines(rng: Random, rows: int) -> Body:
    user = _user(rng)
    return "\n".join(json.dumps(user | {"text": text}) for text in _statements(rng, rows)).encode()


def _wide_row(rng: Random, members: int) -> Body:
    return json.dumps(_user(rng) | {"text": "Wide."} | {f"a{number}": 1 for number in range(members)}).encode()


_MEMORY = "POST /v1/memories"
_MESSAGES = "POST /v1/messages?wait=120"
_IMPORT = "POST /v1/imports?wait=120"
_DOCUMENT = "PUT /v1/documents/notes?wait=120"
INPUTS = [
    Input("memory: characters", 3200, _MEMORY, lambda rng, size: _user(rng) | {"text": _prose(rng, size)}),
    Input("memory: characters of dates", 3200, _MEMORY, lambda rng, size: _user(rng) | {"text": _dates(rng, size)}),
    Input("messages: count", 20, _MESSAGES, lambda rng, size: _user(rng) | _said(*_statements(rng, size))),
    Input("message: characters", 2000, _MESSAGES, lambda rng, size: _user(rng) | _said(_prose(rng, size))),
    Input("document: characters", 5000, _DOCUMENT, lambda rng, size: _user(rng) | {"text": _prose(rng, size)}),
    Input("query: characters", 800, "POST /v1/search", _search),
    Input("filter: conditions of 100 values", 10, "POST /v1/search", _filtered),
    Input("CSV import: rows", 50, _IMPORT, _table),
    Input("JSON Lines, dry run: rows", 200, f"{_IMPORT}&dry_run=true", _lines),
    Input("JSON, dry run: members of a row", 200, f"{_IMPORT}&dry_run=true", _wide_row),
    Input("policy: rules of 50 names", 20, "PUT /v1/policy", _rules),
]
