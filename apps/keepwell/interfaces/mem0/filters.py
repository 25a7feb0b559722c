"""Mem0's filter grammar: from JSON to a tree, and from that to SQL.

A condition is true or false, never unknown, so `ne` and `NOT` match a memory that lacks the field.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, sql
from keepwell.interfaces.mem0 import owners
from keepwell.interfaces.mem0.options import instant
from keepwell.interfaces.mem0.owners import ANYONE, HasId
from keepwell.store.memories.filters import COMPARISONS, OPERATORS, FieldType, comparing, member_of, values_in

# The JavaScript client renames options, but not the keys of a filter.
_CAMEL_CASE = {
    "userId": "user_id",
    "agentId": "agent_id",
    "appId": "app_id",
    "runId": "run_id",
    "memoryIds": "memory_ids",
    "createdAt": "created_at",
    "updatedAt": "updated_at",
    "expirationDate": "expiration_date",
}
_TIMES: dict[str, tuple[Sql, FieldType]] = {
    "created_at": (Sql("valid_from"), "time"),
    "timestamp": (Sql("valid_from"), "time"),
    "updated_at": (Sql("updated_at"), "time"),
    "expiration_date": (Sql("(expires_at AT TIME ZONE 'UTC')::date"), "date"),
}
_OPERATORS = {
    **dict.fromkeys(owners.NAMES, ("eq", "ne", "in", "nin")),
    **dict.fromkeys(_TIMES, ("eq", "ne", "in", "nin", *COMPARISONS)),
    **dict.fromkeys(["keywords", "keywords_search"], ("icontains", "contains")),
    "text": ("eq", "ne", "in", "nin", "contains", "icontains"),
    "categories": ("contains", "in"),
    "memory_ids": ("in",),
    "metadata": OPERATORS,
}
"""The operators of each field. A value with no operator takes the first."""
_METADATA = Sql("metadata")


@dataclass(frozen=True)
class AllOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class AnyOf:
    parts: tuple["Filter", ...]


@dataclass(frozen=True)
class Not:
    part: "Filter"


Filter = AllOf | AnyOf | Not | HasId | Sql


def read(sent: object, where: str = "filters") -> Filter:
    return _Reader().group(sent, where)


def plain_ids(sent: object) -> Iterator[tuple[str, str]]:
    """Yields the ids in an add's filter, which says where to write and so may hold nothing else."""

    def leaves(node: Filter) -> Iterator[tuple[str, str]]:
        match node:
            case HasId(name, [value]):
                yield name, value
            case AllOf(parts):
                for part in parts:
                    yield from leaves(part)
            case _:
                raise Invalid.field("filters", "may only give one value each for user_id, agent_id, app_id and run_id")

    given = {name: value for name, value in sent.items() if value is not None} if isinstance(sent, dict) else sent
    return leaves(read(given))


def matching(node: Filter) -> Sql:
    return _compiled(node, lambda leaf, _: leaf.in_memory() if isinstance(leaf, HasId) else leaf)


def deletable(node: Filter) -> Sql:
    """Matches as `matching` does, but leaves out memories that were also said in a run that does not match."""
    return _compiled(node, lambda leaf, positive: leaf.in_memory(wholly=positive) if isinstance(leaf, HasId) else leaf)


def by_ids_alone(node: Filter, carrying: Callable[[HasId], Sql]) -> Sql:
    """Matches the records whose ids fit the filter, whatever their other fields hold."""

    def compile_leaf(leaf: HasId | Sql, positive: bool) -> Sql:
        if isinstance(leaf, HasId):
            return carrying(leaf)
        return TRUE if positive else FALSE

    return _compiled(node, compile_leaf)


def ids_in(node: Filter) -> Iterator[HasId]:
    match node:
        case HasId():
            yield node
        case Not(part):
            yield from ids_in(part)
        case AllOf(parts) | AnyOf(parts):
            for part in parts:
                yield from ids_in(part)


def fixed_ids(node: Filter) -> dict[str, str]:
    """Returns the ids that every match carries."""
    match node:
        case HasId(name, [value]):
            return {name: value}
        case AllOf(parts) | AnyOf((_,) as parts):
            return {name: value for part in parts for name, value in fixed_ids(part).items()}
    return {}


def requires_an_id(node: Filter) -> bool:
    """Returns whether every match has an id that the filter asks for, as opposed to one that it does not exclude."""
    match node:
        case AllOf(parts):
            return any(map(requires_an_id, parts))
        case AnyOf(parts):
            return all(map(requires_an_id, parts))
    return isinstance(node, HasId)


def _compiled(node: Filter, leaf: Callable[[HasId | Sql, bool], Sql], positive: bool = True) -> Sql:
    """`positive` is false under an odd number of negations."""
    match node:
        case AllOf(parts):
            return all_of(_compiled(part, leaf, positive) for part in parts)
        case AnyOf(parts):
            return any_of(_compiled(part, leaf, positive) for part in parts)
        case Not(part):
            return sql("NOT (%s)", _compiled(part, leaf, not positive))
    return leaf(node, positive)


class _Reader:
    def __init__(self) -> None:
        self._conditions = 0

    def group(self, sent: object, where: str) -> Filter:
        if not isinstance(sent, dict):
            raise Invalid.field(where, "must be an object")
        return AllOf(tuple(self._member(name, value, f"{where}.{name[:100]}") for name, value in sent.items()))

    def _member(self, name: str, value: object, where: str) -> Filter:
        word = name.upper()
        if word in ("AND", "OR", "NOT"):
            members = [value] if word == "NOT" and isinstance(value, dict) else value
            if not isinstance(members, list) or not members or {} in members:
                raise Invalid.field(where, "must be a list of one or more filters, none of them empty")
            parts = tuple(self.group(member, f"{where}.{index}") for index, member in enumerate(members))
            if word == "AND":
                return AllOf(parts)
            return AnyOf(parts) if word == "OR" else Not(AnyOf(parts))
        name = _CAMEL_CASE.get(name, name)
        if name not in _OPERATORS:
            raise Invalid.field(where, f"is not a field to filter by; use AND, OR, NOT, {', '.join(_OPERATORS)}")
        if name != "metadata":
            return self._tests(name, "", value, where)
        if not isinstance(value, dict) or not value:
            raise Invalid.field(where, "must be an object with one or more keys")
        return AllOf(tuple(self._tests(name, key, one, f"{where}.{key[:100]}") for key, one in value.items()))

    def _tests(self, name: str, key: str, value: object, where: str) -> Filter:
        allowed = _OPERATORS[name]
        if not isinstance(value, dict):
            return self._test(name, key, allowed[0], value, where)
        if not value or not value.keys() <= set(allowed):
            unknown = "".join(f".{one[:100]}" for one in value if one not in allowed)[:101]
            raise Invalid.field(where + unknown, f"needs one of the operators {', '.join(allowed)}")
        return AllOf(tuple(self._test(name, key, op, operand, f"{where}.{op}") for op, operand in value.items()))

    def _test(self, name: str, key: str, operator: str, operand: object, where: str) -> Filter:
        self._conditions += 1
        if self._conditions > limits.FILTER_CONDITIONS:
            raise Invalid.field("filters", f"may hold at most {limits.FILTER_CONDITIONS} conditions")
        if operator in ("ne", "nin"):
            return Not(_test(name, key, {"ne": "eq", "nin": "in"}[operator], operand, where))
        return _test(name, key, operator, operand, where)


def _test(name: str, key: str, operator: str, operand: object, where: str) -> Filter:
    if name in owners.NAMES:
        return _has_id(name, operator, operand, where)
    if operator == "eq" and operand == ANYONE:
        operator = "exists"
        operand = True
    if name in _TIMES:
        return _time(name, operator, operand, where)
    if name == "metadata":
        return comparing(member_of(_METADATA, key), "json", operator, operand, where)
    if name == "categories":
        return _categories(operator, operand, where)
    if name == "memory_ids":
        return sql("id::text = ANY(%s::text[])", [one.lower() for one in _strings(operand, where)])
    return comparing(Sql("text"), "text", operator, operand, where)


def _has_id(name: str, operator: str, operand: object, where: str) -> HasId:
    if operand == ANYONE and operator == "eq":
        return HasId(name, None)
    listed = values_in(operand if operator == "in" or isinstance(operand, list) else [operand], where)
    values = _strings(list(map(owners.id_as_text, listed)), where)
    if not all(0 < len(value) <= limits.ID_CHARACTERS for value in values):
        raise Invalid.field(where, f"must have 1 to {limits.ID_CHARACTERS} characters")
    return HasId(name, values)


def _time(name: str, operator: str, operand: object, where: str) -> Sql:
    try:
        if operator == "in":
            operand = [instant(one).astimezone(UTC) for one in values_in(operand, where)]
        elif operator != "exists" and operand is not None:
            operand = instant(operand).astimezone(UTC)
    except ValueError as error:
        raise Invalid.field(where, str(error)) from None
    return comparing(*_TIMES[name], operator, operand, where)


def _categories(operator: str, operand: object, where: str) -> Sql:
    """Categories are the strings in `metadata.categories`, where an import puts them."""
    values = _strings(operand if operator == "in" or isinstance(operand, list) else [operand], where)
    test = "c #>> '{}' = wanted" if operator == "in" else "strpos(lower(c #>> '{}'), lower(wanted)) > 0"
    return sql(
        f"""EXISTS (SELECT FROM unnest(%(values)s::text[]) wanted,
            jsonb_path_query(metadata, 'strict $.categories[*] ? (@.type() == "string")', '{{}}', true) c
            WHERE {test})""",
        values=values,
    )


def _strings(operand: object, where: str) -> list[str]:
    values = values_in(operand, where)
    if not all(isinstance(value, str) for value in values):
        raise Invalid.field(where, "must be a string, or for `in` a list of strings")
    return list(map(str, values))
