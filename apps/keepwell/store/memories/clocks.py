"""The two clocks of a read, and the one definition of the status that a memory has by them.

`as_of` asks what was true at some time, and `known_at` asks what the store believed at some time.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.shapes import Instant, Shape
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, joined, sql
from keepwell.store.memories.state import Standing, State
from keepwell.workspaces.projects.settings import settings_of


class Status(StrEnum):
    PENDING = "pending"
    ACTIVE = "active"
    STALE = "stale"
    SUPERSEDED = "superseded"
    EXPIRED = "expired"
    DELETED = "deleted"


IN_FORCE = frozenset({Status.ACTIVE, Status.STALE})
_ACCEPTED = sql("NOT hidden AND standing = 'accepted'")


class Timed(Shape):
    as_of: Instant | None = None
    """Answer with what was true then."""
    known_at: Instant | None = None
    """Answer with what the store believed then."""


@dataclass(frozen=True)
class _Rule:
    """A rule applies to a memory whose time in `column` is set and lies before `cutoff`."""

    column: str
    cutoff: datetime | None
    """Without one, any time that is set will do."""
    inclusive: bool = True

    def applies_to(self, time: datetime | None) -> bool:
        if time is None or self.cutoff is None:
            return time is not None
        return time <= self.cutoff if self.inclusive else time < self.cutoff

    @property
    def does_not_apply(self) -> Sql:
        """The SQL is written in the negative, because that is the form that every search needs."""
        if self.cutoff is None:
            return sql(f"{self.column} IS NULL")
        later = ">" if self.inclusive else ">="
        return sql(f"({self.column} IS NULL OR {self.column} {later} %s)", self.cutoff)

    @property
    def applies(self) -> Sql:
        return sql("NOT (%s)", self.does_not_apply)


@dataclass(frozen=True)
class Clocks:
    as_of: datetime | None = None
    known_at: datetime | None = None
    stale_after: timedelta | None = None
    now: datetime = field(default_factory=timezone.now)

    @property
    def moment(self) -> datetime:
        """The time by which expiry and staleness are judged."""
        return self.as_of or min(self.known_at or self.now, self.now)

    @property
    def stale_before(self) -> datetime | None:
        """A memory that was last verified before this time is stale."""
        return self.moment - self.stale_after if self.stale_after else None

    @property
    def _rules(self) -> dict[Status, _Rule]:
        """An accepted memory has the status of the first of these that applies to it, or else is active."""
        rules = {
            Status.SUPERSEDED: _Rule("valid_to", self.as_of),
            Status.EXPIRED: _Rule("expires_at", self.moment),
        }
        if self.stale_before:
            rules[Status.STALE] = _Rule("last_verified_at", self.stale_before, inclusive=False)
        return rules

    def status(self, state: State) -> Status:
        if state.standing != Standing.ACCEPTED:
            return Status(state.standing)
        for status, rule in self._rules.items():
            if rule.applies_to(getattr(state, rule.column)):
                return status
        return Status.ACTIVE

    @property
    def status_sql(self) -> Sql:
        """An expression for the status of a row of `Memory`, as text."""
        cases = [sql("WHEN %s THEN %s", rule.applies, status.value) for status, rule in self._rules.items()]
        return sql("CASE WHEN standing <> 'accepted' THEN standing %s ELSE 'active' END", joined(" ", cases))

    @property
    def stale(self) -> Sql:
        """The condition under which a memory that is in force is stale."""
        rule = self._rules.get(Status.STALE)
        return rule.applies if rule else FALSE

    def condition(self, statuses: Collection[Status]) -> Sql:
        """Picks the one row of each memory that these clocks see, if it has one of the statuses."""
        known = sql("known_to IS NULL")
        if self.known_at:
            known = sql("known_from <= %(at)s AND (known_to IS NULL OR known_to > %(at)s)", at=self.known_at)
        begun = sql("valid_from <= %s", self.as_of) if self.as_of else TRUE
        wanted = self._in_force() if set(statuses) == IN_FORCE else any_of(map(self._has_status, statuses))
        return all_of([known, begun, wanted])

    def _in_force(self) -> Sql:
        """Every search asks for this, so it is one list of plain conditions, with no OR between two statuses."""
        unended = [rule.does_not_apply for status, rule in self._rules.items() if status not in IN_FORCE]
        return all_of([_ACCEPTED, *unended])

    def _has_status(self, wanted: Status) -> Sql:
        if wanted == Status.DELETED:
            return sql("standing = 'deleted'")
        if wanted == Status.PENDING:
            return sql("NOT hidden AND standing = 'pending'")
        conditions = [_ACCEPTED]
        for status, rule in self._rules.items():
            if status == wanted:
                return all_of([*conditions, rule.applies])
            conditions.append(rule.does_not_apply)
        return all_of(conditions) if wanted == Status.ACTIVE else FALSE


def clocks_for(actor: Actor, asked: Timed | None = None) -> Clocks:
    asked = asked or Timed()
    return Clocks(asked.as_of, asked.known_at, settings_of(actor).stale_after)
