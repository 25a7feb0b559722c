"""Finds the words that recur among a shelf's changed memories, and decides which deserve an observation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from keepwell.core.sql import sql
from keepwell.store.memories.state import State
from keepwell.writing.consolidation import clues
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Clue, Theme, Watched
from keepwell.writing.extraction.sameness import gist

REPEATS = 3
MOST_THEMES = 8
CANDIDATES = 40
MEMBERS = 100
CITED = 12
# Among fewer memories than this no word is a hub, and separate messages of one conversation count as repeats.
SMALL_SHELF = 30
HUB_SHARE = 0.25
AGREEMENT = 0.12
# The shared word alone makes a few short texts alike, so this much more is asked, divided among them.
BY_CHANCE = 0.5
_COUNTED = 400


@dataclass(frozen=True)
class Tally:
    key: int
    members: list[UUID]
    """The latest, newest first."""
    occasions: int
    count: int


def size(shelf: ScopeNamespace) -> int:
    """How many memories could be evidence, counted only as far as matters for telling a hub."""
    return Clue.objects.filter(key=clues.census_key(shelf))[: int(_COUNTED / HUB_SHARE)].count()


def touched(shelf: ScopeNamespace, *, until: int) -> list[int]:
    """The keys of the words in the memories that wait to be observed."""
    waiting = shelf.waiting(Watched.Stage.OBSERVE).filter(entry__lte=until).values("memory_id")
    found = Clue.objects.filter(memory_id__in=waiting, occasion__isnull=False)
    return list(found.values_list("key", flat=True).distinct())


def tally(keys: Collection[int], shelf_size: int) -> list[Tally]:
    """Those that recur and are no hubs, the most frequent first."""
    rows = sql(
        """SELECT wanted, members[:%s], occasions, count FROM unnest(%s::bigint[]) AS wanted, LATERAL (
               SELECT array_agg(memory_id ORDER BY said_at DESC, id DESC) AS members,
                      count(DISTINCT occasion) AS occasions, count(*)
               FROM (SELECT * FROM consolidation_clue WHERE key = wanted ORDER BY said_at DESC LIMIT %s) c
           ) counted WHERE count >= %s ORDER BY occasions DESC, count DESC, wanted""",
        MEMBERS,
        list(keys),
        _COUNTED,
        REPEATS,
    ).fetch()
    return [one for row in rows if recurs(one := Tally(*row), shelf_size)]


def recurs(found: Tally, shelf_size: int) -> bool:
    return shelf_size < SMALL_SHELF or (found.occasions >= REPEATS and found.count < HUB_SHARE * shelf_size)


def coheres(agreement: Collection[float], *, standing: bool) -> bool:
    """A standing theme needs only half as much, so that one near the line does not come and go."""
    return not agreement or sum(agreement) >= (AGREEMENT * len(agreement) + BY_CHANCE) / (2 if standing else 1)


def evidence_among(members: Sequence[State], *, room: int) -> list[State]:
    """The latest separate statements that fit `room` bytes, oldest first; or none, if they are too few.

    Two facts of one message are said once, and so are texts that differ only in their numbers.
    """
    chosen: list[State] = []
    seen: set[object] = set()
    for state in sorted(members, key=lambda state: (state.valid_from, state.id), reverse=True):
        marks = {tuple(word.stem for word in gist(state.text) if not word.is_number), *map(str, state.sources[:1])}
        if seen.isdisjoint(marks) and len(chosen) < CITED:
            room -= len(state.text.encode())
            if room < 0 and len(chosen) >= REPEATS:
                break
            chosen.append(state)
            seen |= marks
    return chosen[::-1] if len(chosen) >= REPEATS else []


def overlaps(members: Collection[UUID], theme: Theme) -> bool:
    """Whether they are one subject under two words, as "flight" and "layover" can be."""
    return len(set(members) & set(theme.members)) * 2 >= min(len(members), len(theme.members))


def displaced(found: Tally, standing: Sequence[Theme]) -> Theme | None:
    """On a full shelf, the theme that must make room, which only one that is twice as frequent can ask."""
    weakest = min(standing, key=lambda theme: (theme.occasions, len(theme.members)))
    return weakest if found.occasions >= 2 * weakest.occasions else None
