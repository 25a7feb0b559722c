"""Mem0's four ids, and where our records keep each.

An `app_id` is a member of metadata. Where it is the only id, the record is stored under an agent whose id is
APP_AGENT_PREFIX and the app's, since every record needs a scope. A fact that was extracted about a user belongs to the
user, so its runs are those that its sources name.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.scope import ID_NAMES, Scope
from keepwell.core.shapes import JsonObject, Name
from keepwell.core.sql import Sql, sql
from keepwell.store.memories.state import APP

NAMES = (*ID_NAMES, APP)
ANYONE = "*"
APP_AGENT_PREFIX = "mem0-app:"
APP_CHARACTERS = limits.ID_CHARACTERS - len(APP_AGENT_PREFIX)

# The migration indexes these two expressions.
APPS = Sql("""jsonb_path_query_array(metadata, 'strict $.app_id ? (@.type() == "string" && @ != "")', '{}', true)""")
RUNS = Sql("jsonb_path_query_array(sources, '$[*].run_id')")
REAL_AGENT = Sql(f"agent_id <> '' AND NOT starts_with(agent_id, '{APP_AGENT_PREFIX}')")


def _not_reserved(name: str) -> str:
    if name == ANYONE or name.startswith(APP_AGENT_PREFIX):
        raise ValueError(f"cannot be {ANYONE} or begin with {APP_AGENT_PREFIX}")
    return name


def id_as_text(id_: object) -> object:
    """Applications pass their own tables' integer keys as ids."""
    return str(id_) if type(id_) is int else id_


Id = Annotated[Name, AfterValidator(_not_reserved), BeforeValidator(id_as_text)]


@dataclass(frozen=True)
class HasId:
    """The condition that a record's id `name` is one of `values`. If they are None, any id will do."""

    name: str
    values: Sequence[str] | None

    def in_message(self) -> Sql:
        if self.name == APP:
            return self._among(APPS)
        present = REAL_AGENT if self.name == "agent_id" else Sql(f"{self.name} <> ''")
        named = sql(f"(%s AND {self.name} = ANY(%s::text[]))", present, list(self.values or ()))
        return sql("(%s)", present) if self.values is None else named

    def in_memory(self, *, wholly: bool = False) -> Sql:
        """`wholly` leaves out a fact that was also said outside these runs."""
        if self.name != "run_id":
            return self.in_message()
        cited = sql("run_id = '' AND %s", self._among(RUNS))
        if wholly:
            if self.values is None:
                test = Sql("source ? 'run_id'")
            else:
                test = sql("source ->> 'run_id' = ANY(%s::text[])", list(self.values))
            outside = sql("SELECT FROM jsonb_array_elements(sources) source WHERE (%s) IS NOT TRUE", test)
            cited = sql("%s AND NOT EXISTS (%s)", cited, outside)
        return sql("(%s OR %s)", self.in_message(), cited)

    def _among(self, listed: Sql) -> Sql:
        present = sql("(%s <> '[]')", listed)
        if self.values is None:
            return present
        return sql(
            "(%(present)s AND %(ids)s ?| %(values)s::text[])", present=present, ids=listed, values=list(self.values)
        )


def scope_to_write(actor: Actor, ids: dict[str, str]) -> Scope:
    scope = actor.stamp(scope_of(ids))
    if not scope.ids and APP not in ids:
        raise Invalid("Name at least one of user_id, agent_id, app_id and run_id.", code="scope_required")
    return scope if scope.ids else Scope(agent_id=APP_AGENT_PREFIX + ids[APP])


def scope_of(ids: dict[str, str]) -> Scope:
    return Scope(**{name: value for name, value in ids.items() if name != APP})


def with_app(metadata: JsonObject | None, app: str, *, field: str = "metadata") -> JsonObject:
    given = dict(metadata or {})
    if given.pop(APP, None) not in (None, app or None):
        raise Invalid.field(f"{field}.{APP}", "is reserved: it is the app_id that the memory is added with")
    return given | {APP: app} if app else given
