"""What every write to the ledger shares: taking its lock, and appending entries or opening a review."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet

from keepwell.core import limits
from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Conflict
from keepwell.core.rows import scope_columns
from keepwell.core.shapes import JsonObject
from keepwell.operations.webhook_outbox import Event, EventType, emit
from keepwell.store.memories.ledger import Change, Ledger
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.store.policy.decisions import Refused, judged, record_of, write_on
from keepwell.store.policy.models import Review
from keepwell.store.policy.rules import Effect
from keepwell.store.policy.verdicts import Rulebook, Verdict, Write

Result = Literal["created", "repeated", "changed", "unchanged", "deleted", "restored", "held"]

# Each memory in a conflict is revised to list a new rival. With no limit, the ledger would grow with the cube of
# their number.
_TOO_MANY_RIVALS = Verdict(
    Effect.REFUSE,
    "built-in:too-many-rivals",
    f"It would stand in conflict with more than {limits.RIVALS} memories; give it a later timestamp or another key.",
)


@dataclass(frozen=True)
class Outcome:
    result: Result
    memory: State
    verdict: Verdict
    superseded: tuple[State, ...] = ()
    review_id: UUID | None = None
    redactions: Mapping[str, int] = field(default_factory=dict)


@contextmanager
def one_transaction(realms: Iterable[UUID]) -> Iterator[None]:
    """Opens a transaction for writes to these realms. If there are several, it locks all their ledgers first."""
    with transaction.atomic():
        # Every writer locks them in the same order, so that two batches cannot deadlock.
        ordered = sorted(set(realms))
        if len(ordered) > 1:
            for realm_id in ordered:
                Ledger(realm_id)
        yield


class LedgerWrite:
    """Writes to one realm's ledger and review queue. Constructing one locks the ledger until the transaction ends."""

    def __init__(self, actor: Actor, realm_id: UUID, *, buffered: bool = False) -> None:
        """If `buffered`, appended entries are written only by `flush`, or by the next call of `current`."""
        self.actor = actor
        self.realm_id = realm_id
        self._ledger = Ledger(realm_id)
        self._buffered = buffered

    @property
    def now(self) -> datetime:
        return self._ledger.now

    def tick(self) -> datetime:
        self._ledger.tick()
        return self.now

    def flush(self) -> None:
        self._ledger.flush()

    def current(self, memory_ids: Iterable[UUID]) -> list[State]:
        """Returns the latest state of each of these memories that is not deleted."""
        self.flush()
        rows = Memory.objects.filter(CURRENT, realm_id=self.realm_id, id__in=list(memory_ids))
        return [State.model_validate(row) for row in rows.exclude(standing=Standing.DELETED)]

    def append(
        self,
        changes: Sequence[Change],
        verdict: Verdict,
        *,
        reason: str | None,
        observed_at: datetime | None = None,
        exactly: bool = False,
    ) -> dict[UUID, State]:
        """Appends the changes, and returns the new states by id.

        Unless `exactly` is set, a conflict that a change ends is also taken off the memory on its other side.
        """
        if not exactly:
            changes = [*changes, *self._unflagged(changes)]
        cited = [replace(change, rule=change.rule or verdict.rule) for change in changes]
        written = self._ledger.append(self.actor, cited, reason=reason, observed_at=observed_at)
        if not self._buffered:
            self.flush()
        return written

    def hold(self, write: Write, verdict: Verdict, memory: State, change: JsonObject) -> Outcome:
        """Puts a change up for review. Asking twice for the same change makes one review."""
        review, is_new = Review.objects.get_or_create(
            realm_id=self.realm_id,
            memory_id=memory.id,
            memory_version=memory.version,
            status=Review.Status.OPEN,
            action=write.action,
            change=change,
            defaults={
                **scope_columns(self.realm_id, memory.scope),
                "namespace": memory.namespace,
                "origin": write.origin,
                "rule": verdict.rule,
                "requested_by": self.actor.signature.as_json(),
                "author": self.actor.bound.user_id if write.for_sign_off else "",
            },
        )
        if is_new:
            self.emit_review_events(review)
        return Outcome("held", memory, verdict, review_id=review.id)

    def hold_again(self, pending: State, verdict: Verdict) -> Review:
        """Opens a review for a memory that is pending once more, with the same request as its last review."""
        proposed = Review.objects.filter(realm_id=self.realm_id, memory_id=pending.id, action="create")
        review = proposed.order_by("created_at").last() or Review(
            **scope_columns(self.realm_id, pending.scope),
            action="create",
            memory_id=pending.id,
            change={"supersedes": []},
            rule=verdict.rule,
            requested_by=pending.created_by.as_json(),
        )
        is_new = review._state.adding or review.status != Review.Status.OPEN
        if is_new:
            # The earlier decision stays on record.
            review.id = uuid4()
            review._state.adding = True
            review.reopen()
        review.memory_version = pending.version
        review.namespace = pending.namespace
        review.origin = pending.origin
        review.save()
        if is_new:
            self.emit_review_events(review)
        return review

    def withdraw(self, reviews: QuerySet[Review]) -> int:
        """Closes those of the reviews that are open, without a decision, and counts them."""
        obsolete = list(reviews.filter(status=Review.Status.OPEN).defer("change"))
        for review in obsolete:
            review.status = Review.Status.WITHDRAWN
        self.emit_review_events(*obsolete)
        return Review.objects.filter(id__in=[review.id for review in obsolete]).update(
            status=Review.Status.WITHDRAWN, decided_at=self.now, decided_by=self.actor.signature.as_json()
        )

    def emit_review_events(self, *reviews: Review) -> None:
        emit(self.realm_id, *map(_event_of, reviews))

    def _unflagged(self, changes: Sequence[Change]) -> list[Change]:
        """Returns the changes that end, on their other side, the conflicts that these changes end."""
        changed = {change.after.id: change for change in changes}
        ended = {
            (other, id_)
            for id_, change in changed.items()
            for other in (change.before.conflicts_with if change.before else ())
            if other not in change.after.conflicts_with and other not in changed
        }
        if not ended:
            return []
        unflagged = []
        for state in self.current({other for other, _ in ended}):
            remaining = tuple(id_ for id_ in state.conflicts_with if (state.id, id_) not in ended)
            unflagged.append(Change("flagged", state, state.but(conflicts_with=remaining)))
        return unflagged


def _event_of(review: Review) -> Event:
    event = EventType.REVIEW_REQUESTED if review.status == Review.Status.OPEN else EventType.REVIEW_DECIDED
    data = {"review_id": str(review.id), "action": review.action, "status": review.status}
    return Event(event, data, review.scope, review.memory_id)


def changes_between(before: Iterable[State], after: Iterable[State], *, subject: UUID, action: str) -> list[Change]:
    """Returns the changes that take a slot from one state to the other.

    `subject` is the memory that the write is about. Its change comes first and has `action`. The others are named for
    what happened to them.
    """
    old = {state.id: state for state in before}
    changes = []
    for state in sorted(after, key=lambda state: state.id != subject):
        was = old.get(state.id)
        if was is None or state.differences(was):
            changes.append(Change(action if state.id == subject else _side_effect(was, state), was, state))
    return changes


def _side_effect(before: State | None, after: State) -> str:
    if before is None:
        return "split"
    if before.valid_to == after.valid_to and before.superseded_by == after.superseded_by:
        return "flagged"
    return "superseded" if after.valid_to else "reinstated"


def judge_side_effects(
    actor: Actor, rulebook: Rulebook, changes: Sequence[Change], *, subject: UUID, origin: Origin
) -> list[Verdict]:
    """Returns a verdict for each other memory that a write changes, or raises `Refused`.

    Displacing a memory, or putting it in conflict, takes the right to supersede it.
    """
    for change in changes:
        had = len(change.before.conflicts_with) if change.before else 0
        if change.after.id == subject and len(change.after.conflicts_with) > max(had, limits.RIVALS):
            write = write_on(actor, "update" if change.before else "create", change.after, origin=origin)
            raise Refused(
                _TOO_MANY_RIVALS, record_of(actor, write, _TOO_MANY_RIVALS, change.before.id if change.before else None)
            )
    return [
        judged(actor, rulebook, write_on(actor, "supersede", change.before, origin=origin), change.before.id)
        for change in changes
        if change.before and change.before.id != subject
    ]


def count_new(outcomes: Iterable[Outcome]) -> int:
    """Counts the memories that these outcomes of new drafts have added to the store."""
    return sum(one.result != "repeated" for one in outcomes)


def superseded_in(changes: Iterable[Change]) -> tuple[State, ...]:
    return tuple(change.after for change in changes if change.action == "superseded")


def require_version(state: State, expected: int | None) -> None:
    if expected not in (None, state.version):
        raise Conflict(f"This memory is at version {state.version}, not {expected}.", code="version_conflict")
