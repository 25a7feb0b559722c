"""Reads what a model proposes. A server that enforces no schema lets it choose its own shapes and names."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import get_args

from keepwell.language.marking.marks import Sort
from keepwell.store.memories.relations import EntityType, Relation

MOST_PROPOSALS = 300
SORTS = tuple(sort for sort in get_args(Sort) if sort != "proxy")
_DEEPEST = 6
_FACT_LISTS = ("facts", "memory", "memories", "results", "items", "statements", "data")
_RELATION_LISTS = ("relations", "relationships", "triples", "edges")
_TEXTS = ("text", "fact", "memory", "statement", "content")
_CITING = re.compile(r"(?:source_)?(?:messages?|sources?|turns?|citations?|cites?|evidence)(?:_(?:ids?|index(?:es)?))?")
_ID = re.compile(r"(?:(?:m|msg|message|f|fact)[ _-]?|#)?([0-9]{1,9})", re.I)
_SYNONYMS = {"loves": "likes", "enjoys": "likes", "works_for": "works_at", "resides_in": "lives_in"}
_DISLIKES = ("dislikes", "hates")


@dataclass(frozen=True)
class ProposedFact:
    text: str
    cited: tuple[int | None, ...] = ()
    """The ids of the cited messages. None stands for a citation that is not an id."""
    episodic: bool = False
    edits: bool = False
    """True if it asks to change or delete a record, although the model is never shown any."""
    sort: str | None = None


@dataclass(frozen=True)
class ProposedRelation:
    fact: int | None
    relation: Relation


def read_facts(answer: object) -> list[ProposedFact]:
    """Returns the proposed facts.

    Raises ValueError if the answer is about something else, so that it does not pass for "nothing to keep".
    """
    facts = [fact for fact in _facts(answer, _DEEPEST) if fact.text]
    if len(facts) > MOST_PROPOSALS:
        raise ValueError("too many facts")
    return facts


def read_relations(answer: object) -> list[ProposedRelation]:
    """Returns the proposed relations. A malformed one is left out, and its fact is kept without it."""
    listed = _first(answer, _RELATION_LISTS) if isinstance(answer, dict) else answer
    found = []
    for item in listed[:MOST_PROPOSALS] if isinstance(listed, list) else []:
        if isinstance(item, list):
            item = dict(zip(("subject", "predicate", "object"), item, strict=False))
        if isinstance(item, dict):
            with suppress(ValueError):
                found.append(ProposedRelation(_id(_first(item, ("fact", "fact_id"))), _relation(item)))
    return found


def _facts(value: object, depth: int) -> Iterator[ProposedFact]:
    if isinstance(value, str):
        yield ProposedFact(" ".join(value.split()))
    elif isinstance(value, list) and depth:
        for member in value:
            yield from _facts(member, depth - 1)
    elif not isinstance(value, dict) or not depth:
        raise ValueError("not facts")
    elif isinstance(text := _first(value, _TEXTS), str):
        yield _fact(text, value)
    elif any(name in value for name in _FACT_LISTS):
        # One answer may hold several, such as an empty "facts" beside a full "memory".
        yield from _facts([value[name] for name in _FACT_LISTS if value.get(name)], depth)
    else:
        raise ValueError("not facts")


def _fact(text: str, item: Mapping[str, object]) -> ProposedFact:
    cited: list[int | None] = []
    for name, value in item.items():
        if _CITING.fullmatch(name) and value not in (None, ""):
            members = value if isinstance(value, list) else [value]
            # Some of these names may hold a quotation or a role instead.
            cited += [_id(one) for one in members if _id(one) is not None or not _is_words(name, one)]
    sort = str(_first(item, ("sort", "kind", "type"))).lower()
    episodic = sort in ("episodic", "event", "outcome")
    edits = str(item.get("event", "")).upper() in ("UPDATE", "DELETE")
    return ProposedFact(" ".join(text.split()), tuple(cited), episodic, edits, sort if sort in SORTS else None)


def _is_words(name: str, value: object) -> bool:
    return name in ("source", "evidence", "message") and isinstance(value, str) and (" " in value or value.isalpha())


def _id(value: object) -> int | None:
    if isinstance(value, dict):
        value = _first(value, ("id", "message_id"))
    found = _ID.fullmatch(str(value).strip().removesuffix(".0"))
    return int(found[1]) if found else None


def _relation(item: Mapping[str, object]) -> Relation:
    relation = Relation.model_validate(
        {
            "subject": _mention(_first(item, ("subject", "source")), item.get("subject_type")),
            "predicate": _first(item, ("predicate", "relation", "relationship")),
            "object": _mention(_first(item, ("object", "target", "destination")), item.get("object_type")),
            "negated": item.get("negated") in (True, "true"),
        }
    )
    if relation.predicate in _DISLIKES:
        return relation.model_copy(update={"predicate": "likes", "negated": True})
    predicate = _SYNONYMS.get(relation.predicate, relation.predicate).replace("favorite_", "favourite_")
    return relation.model_copy(update={"predicate": predicate})


def _mention(name: object, kind: object) -> dict[str, object]:
    if isinstance(name, dict):
        kind = name.get("type")
        name = name.get("name")
    kind = str(kind).lower().replace("organization", "organisation")
    return {
        "name": str(name).strip() if isinstance(name, str | int) else None,
        "type": kind if kind in get_args(EntityType) else "thing",
    }


def _first(item: Mapping[str, object], names: tuple[str, ...]) -> object:
    return next((item[name] for name in names if item.get(name) is not None), None)
