"""Decides which of several claims to one slot held when.

The higher origin wins, then the later event time, then the higher confidence. Claims that tie on all three hold
side by side. Neither the order of arrival nor the likeness of two texts plays any part. Within one conversation,
a later turn counts as a later time. Claims that take the same side do not compete.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby
from uuid import UUID

from keepwell.store.memories.relations import Stance
from keepwell.store.memories.state import Sighting

NEVER = datetime.max.replace(tzinfo=UTC)


def rank(sighting: Sighting) -> tuple[int, datetime, int, float]:
    """Returns a sort key by which the sighting that wins a conflict is the greatest."""
    return (sighting.origin.rank, sighting.at, sighting.turn, sighting.confidence)


def strongest(sightings: Sequence[Sighting]) -> Sighting:
    """Returns the sighting of the highest rank, and of equal ones the one that expires last."""
    return max(sightings, key=lambda sighting: (rank(sighting), sighting.expires_at or NEVER))


@dataclass(frozen=True)
class Claim:
    """A claim is what `settle` needs to know of one memory."""

    id: UUID
    statement: UUID
    stance: Stance
    sightings: Sequence[Sighting]
    start: datetime
    end: datetime | None = None
    closed: bool = False
    """If true, `end` is fixed, whatever the other claims say."""


@dataclass(eq=False)
class Period:
    """A period is an unbroken time in which a claim held. It is empty if the claim lost at once."""

    claim: Claim
    start: datetime
    best: Sighting
    """The strongest sighting in the period, which gives it its rank and its expiry."""
    end: datetime | None = None
    winner: "Period | None" = None
    """The period that ended this one, if that was decided in this call of `settle`."""

    def holds_at(self, moment: datetime) -> bool:
        return moment < min(self.end or NEVER, self.best.expires_at or NEVER)


def settle(claims: Sequence[Claim], *, since: datetime) -> dict[UUID, list[Period]]:
    """Returns the periods in which each claim held, at least one for each.

    The sightings from `since` on are gone through in order of time. What happened before that is taken as the claims
    state it.
    """
    periods = {claim.id: [_period_before(claim, since)] if claim.start < since else [] for claim in claims}
    holding = [period for own in periods.values() for period in own]
    said = [(sighting, claim) for claim in claims for sighting in claim.sightings if sighting.at >= since]
    for moment, together in groupby(sorted(said, key=lambda pair: pair[0].at), key=lambda pair: pair[0].at):
        # The contenders are the claims that held up to this moment, and those that are stated at it.
        contenders = {period.claim.id: period for period in holding if period.holds_at(moment)}
        for sighting, claim in together:
            lasts = moment < (sighting.expires_at or NEVER)
            if lasts and claim.id in contenders:
                contenders[claim.id].best = strongest([contenders[claim.id].best, sighting])
                continue
            end = claim.end if claim.closed and claim.end and moment <= claim.end else None
            period = Period(claim, moment, sighting, end)
            periods[claim.id].append(period)
            if period.holds_at(moment):
                contenders[claim.id] = period
        # From the strongest down, each contender goes on holding unless one that holds beats it.
        holding = []
        for period in sorted(contenders.values(), key=lambda period: rank(period.best), reverse=True):
            if winner := next((other for other in holding if _beats(other, period)), None):
                period.end = moment
                period.winner = winner
            else:
                holding.append(period)
    # Empty periods are dropped, except that a claim that never held keeps its first.
    return {id_: [one for one in own if one.end != one.start] or own[:1] for id_, own in periods.items()}


def ties(period: Period, others: Sequence[Period]) -> list[Period]:
    """Returns the other periods that contradict this one and hold beside it, because neither beats the other."""
    return [
        other
        for other in others
        if other.claim.stance.opposes(period.claim.stance)
        and other.end is None
        and period.end is None
        and all(one.holds_at(max(other.start, period.start)) for one in (other, period))
    ]


def _period_before(claim: Claim, since: datetime) -> Period:
    """Returns the period of a claim that began before `since`, as it was just before that time."""
    until = min(since, claim.end or NEVER)
    held = [sighting for sighting in claim.sightings if claim.start <= sighting.at < until] or claim.sightings[:1]
    period = Period(claim, claim.start, held[0], claim.end if claim.closed or until < since else None)
    for sighting in held[1:]:
        if period.holds_at(sighting.at):
            period.best = strongest([period.best, sighting])
    return period


def _beats(higher: Period, lower: Period) -> bool:
    """Tells whether `higher`, whose rank is at least that of `lower`, ends it."""
    if higher.claim.statement == lower.claim.statement:
        return True
    ours = higher.claim.stance
    theirs = lower.claim.stance
    if ours.unsure or not ours.opposes(theirs) or rank(higher.best) == rank(lower.best):
        return False
    # Repeating an older claim does not supersede an unsure one.
    is_new_information = (
        higher.start > lower.start or higher.best.origin != lower.best.origin or ours.answer == theirs.answer
    )
    return is_new_information or not theirs.unsure
