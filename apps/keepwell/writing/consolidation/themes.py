"""Finds the words that recur among changed memories, and decides which deserve an observation."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from keepwell.core.sql import sql
from keepwell.store.memories.state import State
from keepwell.writing.consolidation import lookup_keys
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.models import Clue, Theme, Watched
from keepwell.writing.extraction.sameness import gist

REPEATS = 3
MOST_THEMES = 8
CANDIDATES = 40
MEMBERS = 100
CITED = 12
# Among fewer memories than this no word is too common, and separate messages of one conversation count as repeats.
FEW_MEMORIES = 30
# A word that this share of the memories have is too common to be a theme.
COMMON_WORD_SHARE = 0.25
AGREEMENT = 0.12
# The shared word alone makes a few short texts similar, so their total agreement must be higher by this much.
BY_CHANCE = 0.5
_COUNTED = 400


@dataclass(frozen=True)
class Recurrence:
    """How often one word occurs in a scope namespace."""

    key: int
    members: list[UUID]
    """The ids of the latest memories that have the word, newest first."""
    occasions: int
    count: int


def count_evidence(scope_namespace: ScopeNamespace) -> int:
    """Counts the memories that could be evidence, but only as far as is needed to tell that a word is too common."""
    return Clue.objects.filter(key=lookup_keys.evidence_key(scope_namespace))[
        : int(_COUNTED / COMMON_WORD_SHARE)
    ].count()


def changed_keys(scope_namespace: ScopeNamespace, *, until: int) -> list[int]:
    """Returns the keys of the words in the memories that wait to be observed."""
    waiting = scope_namespace.waiting(Watched.Stage.OBSERVE).filter(entry__lte=until).values("memory_id")
    found = Clue.objects.filter(memory_id__in=waiting, occasion__isnull=False)
    return list(found.values_list("key", flat=True).distinct())


def count_recurrences(keys: Collection[int], evidence_count: int) -> list[Recurrence]:
    """Returns those of the words that recur without being too common, the most frequent first."""
    rows = sql(
        """SELECT wanted, members[:%(members)s] AS members, occasions, count
           FROM unnest(%(keys)s::bigint[]) AS wanted, LATERAL (
               SELECT array_agg(memory_id ORDER BY said_at DESC, id DESC) AS members,
                      count(DISTINCT occasion) AS occasions, count(*) AS count
               FROM (
                   SELECT * FROM consolidation_clue WHERE key = wanted ORDER BY said_at DESC LIMIT %(counted)s
               ) newest
           ) counted
           WHERE count >= %(repeats)s ORDER BY occasions DESC, count DESC, wanted""",
        members=MEMBERS,
        keys=list(keys),
        counted=_COUNTED,
        repeats=REPEATS,
    ).fetch()
    counted = [Recurrence(*row) for row in rows]
    return [found for found in counted if recurs(found, evidence_count)]


def recurs(found: Recurrence, evidence_count: int) -> bool:
    return evidence_count < FEW_MEMORIES or (
        found.occasions >= REPEATS and found.count < COMMON_WORD_SHARE * evidence_count
    )


def coheres(agreement: Collection[float], *, has_observation: bool) -> bool:
    """Returns whether the evidence is similar enough to be about one subject."""
    needed = AGREEMENT * len(agreement) + BY_CHANCE
    if has_observation:
        needed /= 2  # so that an observation near the threshold does not come and go
    return not agreement or sum(agreement) >= needed


def evidence_among(members: Sequence[State], *, room: int) -> list[State]:
    """Returns the latest separate statements that fit `room` bytes, oldest first, or none if they are too few.

    Two facts from one message count as one statement, and so do texts that differ only in their numbers.
    """
    chosen: list[State] = []
    seen: set[object] = set()
    for state in sorted(members, key=lambda state: (state.valid_from, state.id), reverse=True):
        stems = tuple(word.stem for word in gist(state.text) if not word.is_number)
        marks = {stems, *map(str, state.sources[:1])}
        if seen.isdisjoint(marks) and len(chosen) < CITED:
            room -= len(state.text.encode())
            if room < 0 and len(chosen) >= REPEATS:
                break
            chosen.append(state)
            seen |= marks
    return chosen[::-1] if len(chosen) >= REPEATS else []


def overlaps(members: Collection[UUID], theme: Theme) -> bool:
    """Returns whether the memories and the theme are one subject under two words, like "flight" and "layover"."""
    return len(set(members) & set(theme.members)) * 2 >= min(len(members), len(theme.members))


def displaced(found: Recurrence, observed: Sequence[Theme]) -> Theme | None:
    """Returns the weakest theme if the new word is twice as frequent, and so may take its place."""
    weakest = min(observed, key=lambda theme: (theme.occasions, len(theme.members)))
    return weakest if found.occasions >= 2 * weakest.occasions else None
