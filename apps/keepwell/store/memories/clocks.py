"""The two clocks of a read, and the status that a memory has by them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from django.utils import timezone

from keepwell.core.actor import Actor
from keepwell.core.shapes import Instant, Shape
from keepwell.core.sql import FALSE, TRUE, Sql, all_of, any_of, sql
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


class Timed(Shape):
    as_of: Instant | None = None
    """Answer with what was true then."""
    known_at: Instant | None = None
    """Answer with what the store believed then."""


@dataclass(frozen=True)
class Clocks:
    as_of: datetime | None = None
    known_at: datetime | None = None
    stale_after: timedelta | None = None
    now: datetime = field(default_factory=timezone.now)

    @property
    def moment(self) -> datetime:
        return self.as_of or min(self.known_at or self.now, self.now)

    @property
    def stale(self) -> Sql:
        return sql("last_verified_at < %s", self.moment - self.stale_after) if self.stale_after else FALSE

    def status(self, state: State) -> Status:
        if state.standing != Standing.ACCEPTED:
            return Status(state.standing)
        stale = self.stale_after and state.last_verified_at < self.moment - self.stale_after
        return self.ended(state.valid_to, state.expires_at) or (Status.STALE if stale else Status.ACTIVE)

    def ended(self, valid_to: datetime | None, expires_at: datetime | None) -> Status | None:
        if valid_to and (self.as_of is None or valid_to <= self.as_of):
            return Status.SUPERSEDED
        return Status.EXPIRED if expires_at and expires_at <= self.moment else None

    def condition(self, statuses: Collection[Status]) -> Sql:
        """Picks the one row of each memory that these clocks see, if `status` gives it one of the statuses."""
        known = sql("known_to IS NULL")
        if self.known_at:
            known = sql("known_from <= %s AND (known_to IS NULL OR known_to > %s)", self.known_at, self.known_at)
        begun = sql("valid_from <= %s", self.as_of) if self.as_of else TRUE
        unended = sql("(valid_to IS NULL OR valid_to > %s)", self.as_of) if self.as_of else sql("valid_to IS NULL")
        unexpired = sql("(expires_at IS NULL OR expires_at > %s)", self.moment)
        stale = self.stale
        accepted = sql("NOT hidden AND standing = 'accepted'")
        in_force = all_of([accepted, unended, unexpired])
        cases = {
            Status.PENDING: sql("NOT hidden AND standing = 'pending'"),
            Status.ACTIVE: sql("%s AND NOT (%s)", in_force, stale),
            Status.STALE: sql("%s AND %s", in_force, stale),
            Status.SUPERSEDED: sql("%s AND NOT (%s)", accepted, unended),
            Status.EXPIRED: sql("%s AND %s AND NOT %s", accepted, unended, unexpired),
            Status.DELETED: sql("standing = 'deleted'"),
        }
        wanted = in_force if set(statuses) == IN_FORCE else any_of(cases[status] for status in statuses)
        return all_of([known, begun, wanted])


def clocks_for(actor: Actor, asked: Timed | None = None) -> Clocks:
    asked = asked or Timed()
    return Clocks(asked.as_of, asked.known_at, settings_of(actor).stale_after)
