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
    return (sighting.origin.rank, sighting.at, sighting.turn, sighting.confidence)


def strongest(sightings: Sequence[Sighting]) -> Sighting:
    return max(sightings, key=lambda sighting: (rank(sighting), sighting.expires_at or NEVER))


@dataclass(frozen=True)
class Claim:
    id: UUID
    statement: UUID
    stance: Stance
    sightings: Sequence[Sighting]
    start: datetime
    end: datetime | None = None
    closed: bool = False
    """Whether `end` stands, whatever the other claims say."""


@dataclass(eq=False)
class Stretch:
    """An unbroken time in which a claim held. It is empty if the claim lost at once."""

    claim: Claim
    start: datetime
    best: Sighting
    end: datetime | None = None
    winner: "Stretch | None" = None
    """What ended it, if that was decided here."""

    def holds_at(self, moment: datetime) -> bool:
        return moment < min(self.end or NEVER, self.best.expires_at or NEVER)


def settle(claims: Sequence[Claim], *, since: datetime) -> dict[UUID, list[Stretch]]:
    """Each claim's stretches, at least one. What happened before `since` is taken as the claims state it."""
    stretches = {claim.id: [_past(claim, since)] if claim.start < since else [] for claim in claims}
    holding = [stretch for own in stretches.values() for stretch in own]
    said = [(sighting, claim) for claim in claims for sighting in claim.sightings if sighting.at >= since]
    for moment, together in groupby(sorted(said, key=lambda pair: pair[0].at), key=lambda pair: pair[0].at):
        contest = {stretch.claim.id: stretch for stretch in holding if stretch.holds_at(moment)}
        for sighting, claim in together:
            lasts = moment < (sighting.expires_at or NEVER)
            if lasts and claim.id in contest:
                contest[claim.id].best = strongest([contest[claim.id].best, sighting])
                continue
            end = claim.end if claim.closed and claim.end and moment <= claim.end else None
            stretches[claim.id].append(stretch := Stretch(claim, moment, sighting, end))
            if stretch.holds_at(moment):
                contest[claim.id] = stretch
        holding = []
        for stretch in sorted(contest.values(), key=lambda stretch: rank(stretch.best), reverse=True):
            if winner := next((other for other in holding if _beats(other, stretch)), None):
                stretch.end = moment
                stretch.winner = winner
            else:
                holding.append(stretch)
    return {id_: [one for one in own if one.end != one.start] or own[:1] for id_, own in stretches.items()}


def ties(stretch: Stretch, others: Sequence[Stretch]) -> list[Stretch]:
    """Those that still stand beside it, because nothing could decide between them."""
    return [
        other
        for other in others
        if other.claim.stance.opposes(stretch.claim.stance)
        and other.end is stretch.end is None
        and all(one.holds_at(max(other.start, stretch.start)) for one in (other, stretch))
    ]


def _past(claim: Claim, since: datetime) -> Stretch:
    until = min(since, claim.end or NEVER)
    held = [sighting for sighting in claim.sightings if claim.start <= sighting.at < until] or claim.sightings[:1]
    stretch = Stretch(claim, claim.start, held[0], claim.end if claim.closed or until < since else None)
    for sighting in held[1:]:
        if stretch.holds_at(sighting.at):
            stretch.best = strongest([stretch.best, sighting])
    return stretch


def _beats(higher: Stretch, lower: Stretch) -> bool:
    if higher.claim.statement == lower.claim.statement:
        return True
    ours = higher.claim.stance
    theirs = lower.claim.stance
    if ours.unsure or not ours.opposes(theirs) or rank(higher.best) == rank(lower.best):
        return False
    # Saying again what an unsure claim already stood beside is no news.
    news = higher.start > lower.start or higher.best.origin != lower.best.origin or ours.answer == theirs.answer
    return news or not theirs.unsure
