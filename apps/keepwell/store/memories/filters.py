"""The filters that list and search share: from JSON to an SQL condition.

A condition is true or false, never unknown: it is false for a record that lacks the field or holds another type
there, and `not` and `ne` then make it true.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, joined, sql
from keepwell.core.times import parse_instant
from keepwell.store.memories.state import composed

FieldType = Literal["text", "number", "time", "date", "json"]
Columns = Mapping[str, str]
"""The SQL for each field that one type of record has."""

FIELDS: dict[str, FieldType] = {
    **dict.fromkeys(["id", "type", "text", "kind", "sort", "namespace", "key", "origin", "shared"], "text"),
    **dict.fromkeys(["user_id", "agent_id", "run_id", "conversation_id", "role", "name"], "text"),
    **dict.fromkeys(["document_id", "title"], "text"),
    **dict.fromkeys(["timestamp", "valid_from", "valid_to", "expires_at", "created_at", "updated_at"], "time"),
    **dict.fromkeys(["occurred_start", "occurred_end"], "date"),
    **dict.fromkeys(["metadata", "value", "episode", "procedure"], "json"),
    "confidence": "number",
}
COMPARISONS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
OPERATORS = ("eq", "ne", "in", "nin", *COMPARISONS, "contains", "icontains", "exists")


def columns(*plain: str, optional: tuple[str, ...] = (), **computed: str) -> Columns:
    """Returns the SQL for each field of a record. In `optional` and scope columns, an empty string means absent."""
    blankable = ("user_id", "agent_id", "run_id", "shared", *optional)
    return {name: name for name in plain} | {name: f"nullif({name}, '')" for name in blankable} | computed


def condition(filters: object, available: Columns) -> Sql:
    return TRUE if filters is None else _Compiler(available).group(filters, "filters")


@dataclass(frozen=True)
class _Target:
    """A target is a field, a path inside its JSON, and the place in the filters that an error should name."""

    name: str
    path: tuple[str, ...]
    where: str


@dataclass
class _Compiler:
    available: Columns
    tests: int = field(default=0, init=False)

    def group(self, node: object, where: str) -> Sql:
        if not isinstance(node, dict):
            raise Invalid.field(where, "must be an object")
        return all_of([self._member(name, value, f"{where}.{name[:100]}") for name, value in node.items()])

    def _member(self, name: str, value: object, where: str) -> Sql:
        word = name.lower()
        if word in ("and", "or", "not"):
            members = [value] if word == "not" and not isinstance(value, list) else value
            if not isinstance(members, list) or not members:
                raise Invalid.field(where, "must be a list of one or more filters")
            if {} in members:
                raise Invalid.field(where, "cannot hold an empty filter")
            parts = [self.group(member, f"{where}.{index}") for index, member in enumerate(members)]
            return {"and": all_of(parts), "or": any_of(parts), "not": sql("NOT %s", any_of(parts))}[word]
        head, *path = name.split(".")
        if head not in FIELDS or (path and FIELDS[head] != "json"):
            raise Invalid.field(where, f"is not a field to filter by; for metadata, write metadata.{name[:100]}")
        return all_of(list(self._tests(_Target(head, tuple(path), where), value)))

    def _tests(self, target: _Target, value: object) -> Iterator[Sql]:
        if not isinstance(value, dict):
            yield self._test(target, "eq", value)
            return
        if not value:
            raise Invalid.field(target.where, "needs an operator")
        for name, operand in value.items():
            where = f"{target.where}.{name[:100]}"
            if name in OPERATORS:
                yield self._test(_Target(target.name, target.path, where), name, operand)
            elif target.name == "metadata" and not target.path:
                yield from self._tests(_Target("metadata", (name,), where), operand)
            else:
                raise Invalid.field(where, f"is not an operator; use one of {', '.join(OPERATORS)}")

    def _test(self, target: _Target, operator: str, operand: object) -> Sql:
        self.tests += 1
        if self.tests > limits.FILTER_CONDITIONS:
            raise Invalid.field("filters", f"may hold at most {limits.FILTER_CONDITIONS} conditions")
        kind = FIELDS[target.name]
        column = Sql(self.available[target.name]) if target.name in self.available else None
        if column and kind == "json":
            column = member_of(column, *target.path)
        if column and target.name == "text":
            column = sql("normalize(%s)", column)
            operand = composed(operand)
        return comparing(column, kind, operator, operand, target.where)


def member_of(column: Sql, *path: str) -> Sql:
    return sql("nullif(%s::jsonb #> %s::text[], 'null')", column, list(path))


def comparing(column: Sql | None, kind: FieldType, operator: str, operand: object, where: str) -> Sql:
    """Applies one of `OPERATORS` to a column, which is None if these records lack the field. Errors name `where`."""
    if operator in ("ne", "nin"):
        return sql("NOT %s", comparing(column, kind, {"ne": "eq", "nin": "in"}[operator], operand, where))
    if operator == "eq" and operand is None:
        operator = "exists"
        operand = False
    value = column or Sql("NULL")
    if operator == "exists":
        if not isinstance(operand, bool):
            raise Invalid.field(where, "must be true or false")
        return sql("(%s IS NOT NULL)" if operand else "(%s IS NULL)", value)
    if operator in ("eq", "in"):
        given = values_in(operand, where) if operator == "in" else [operand]
        options = [_operand(kind, one, where) for one in given]
        test = sql("%s IN (%s)", value, joined(", ", options)) if options else FALSE
    elif operator in COMPARISONS:
        test = _comparison(value, kind, COMPARISONS[operator], operand, where)
    else:
        test = _containment(value, kind, operand, where, ignore_case=operator == "icontains")
    return sql("(%s IS NOT NULL AND %s)", column, test) if column else FALSE


def values_in(operand: object, where: str) -> list[object]:
    if not isinstance(operand, list) or len(operand) > limits.FILTER_VALUES:
        raise Invalid.field(where, f"must be a list of at most {limits.FILTER_VALUES:,} values")
    return operand


def _operand(kind: FieldType, value: object, where: str) -> Sql:
    if kind == "json":
        return sql("%s::jsonb", json.dumps(value))
    if kind in ("time", "date"):
        try:
            moment = parse_instant(value)
        except ValueError as error:
            raise Invalid.field(where, str(error)) from None
        return sql("%s", moment if kind == "time" else moment.date())
    if not (isinstance(value, str) if kind == "text" else _is_number(value)):
        raise Invalid.field(where, "must be a string" if kind == "text" else "must be a number")
    return sql("%s", value)


def _comparison(column: Sql, kind: FieldType, sign: str, operand: object, where: str) -> Sql:
    value = _operand(kind, operand, where)
    if kind != "json":
        return sql(f"%s {sign} %s", column, value)
    if not isinstance(operand, str) and not _is_number(operand):
        raise Invalid.field(where, "must be a number or a string")
    return sql(
        f"jsonb_typeof(%(column)s) = jsonb_typeof(%(value)s) AND %(column)s {sign} %(value)s",
        column=column,
        value=value,
    )


def _containment(column: Sql, kind: FieldType, operand: object, where: str, *, ignore_case: bool) -> Sql:
    """A string contains its substrings, and a list its members."""
    if kind not in ("text", "json"):
        raise Invalid.field(where, "works on text and JSON only")
    if kind == "text" or ignore_case:
        _operand("text", operand, where)
    substring = "strpos(lower(%s), lower(%s)) > 0" if ignore_case else "strpos(%s, %s) > 0"
    if kind == "text":
        return sql(substring, column, operand)
    in_string = sql(substring, sql("%s #>> '{}'", column), operand) if isinstance(operand, str) else FALSE
    members = json.dumps(operand if isinstance(operand, list) else [operand])
    in_list = sql("%s @> %s::jsonb", column, members)
    if ignore_case:
        in_list = sql("lower(%s::text)::jsonb ? lower(%s)", column, operand)
    return sql(
        "CASE jsonb_typeof(%(column)s) WHEN 'string' THEN %(in_string)s WHEN 'array' THEN %(in_list)s ELSE FALSE END",
        column=column,
        in_string=in_string,
        in_list=in_list,
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
