"""Tells which turns of a request a conversation already has. Nothing here touches the database, or sees any text.

Stored turns form a tree, since a regenerated answer follows the same turn as the answer that it replaces. What a client
sends again is a path through that tree.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

# "Yes." and "Done." may well be said twice, but this many equal turns in a row are taken to be a copy.
CERTAIN_RUN = 3
_STARTS_TRIED = 20


@dataclass(frozen=True)
class Stored:
    position: int
    digest: UUID
    follows: int | None
    """None for the opening turn."""
    left_out: bool = False
    """True if it is hidden or deleted, so that a transcript built from a window does not have it."""


class Tree:
    """A conversation's stored turns, each linked to the turn that it followed."""

    def __init__(self, turns: Sequence[Stored]) -> None:
        """`turns` are in order, and include the conversation's first and last."""
        self.last = turns[-1] if turns else None
        self._next = {(turn.follows, turn.digest): turn for turn in turns}
        self._by_digest = defaultdict[UUID, list[Stored]](list)
        kept_before: dict[int | None, int | None] = {}
        for turn in turns:
            self._by_digest[turn.digest].append(turn)
            follows = kept_before.get(turn.follows, turn.follows)
            self._next.setdefault((follows, turn.digest), turn)
            if turn.left_out:
                kept_before[turn.position] = follows
        self._ends = {self.last.position, kept_before.get(self.last.position)} if self.last else set()

    def ends_with(self, turn: Stored) -> bool:
        return turn.position in self._ends

    def opening(self, digest: UUID) -> Stored | None:
        return self._next.get((None, digest))

    def run(self, sent: Sequence[UUID], start: int) -> list[Stored]:
        """Returns the longest stored path that `sent` follows from `start`; of equals, the one that ends latest."""
        firsts = self._by_digest[sent[start]][-_STARTS_TRIED:]
        if opening := self.opening(sent[start]):
            firsts.append(opening)
        paths = [self._path(first, sent, start) for first in firsts]
        return max(paths, key=lambda path: (len(path), path[-1].position), default=[])

    def _path(self, first: Stored, sent: Sequence[UUID], start: int) -> list[Stored]:
        path = [first]
        for index in range(start + 1, len(sent)):
            following = self._next.get((path[-1].position, sent[index]))
            if following is None:
                break
            path.append(following)
        return path


def recognise(
    tree: Tree, sent: Sequence[UUID], *, prompted: bool = False, piecemeal: bool = False
) -> list[Stored | None]:
    """Returns, for each turn that was sent, the stored turn that it repeats, or None.

    A `piecemeal` client sends only what is new, so a turn that equals its opening turn is a new turn.
    """
    if len(sent) == 1:
        # A single turn counts as new, unless a system prompt shows that it is a whole transcript.
        return [tree.opening(sent[0]) if prompted and not piecemeal else None]
    found: list[Stored | None] = []
    used: set[Stored] = set()
    while len(found) < len(sent) and tree.last not in used:
        run = tree.run(sent, len(found))
        continues = bool(run) and not found and tree.ends_with(run[-1])
        reopens = len(run) > 1 and not found and run[0].follows is None and not piecemeal
        if (continues or reopens or len(run) >= CERTAIN_RUN) and used.isdisjoint(run):
            found += run
            used.update(run)
        else:
            found.append(None)
    if len(found) > 1 and found[0] is None and found[1]:
        found[0] = tree.opening(sent[0])  # a client that trims its history often keeps the first turn
    return found + [None] * (len(sent) - len(found))


def fit_of(tree: Tree, sent: Sequence[UUID], *, distinctive: bool) -> tuple[bool, int] | None:
    """Returns how well a request fits a conversation: whether it reaches the end, and how many turns they share.

    The request must continue the conversation or lie within it. One that diverges is another conversation with the
    same opening, and gives None. `telling` says whether the first turn is unusual enough to be a match on its own.
    """
    if len(sent) == 1:
        return (False, 1) if distinctive and tree.run(sent, 0) else None
    run = tree.run(sent, 0)
    skipped = 0
    if len(run) == 1 and tree.opening(sent[0]):
        rest = tree.run(sent, 1)
        if len(rest) >= CERTAIN_RUN:
            run = rest
            skipped = 1
    if not run:
        return None
    from_start = run[0].follows is None
    if tree.ends_with(run[-1]):
        return (True, len(run)) if len(run) > 1 or from_start or distinctive else None
    within = skipped + len(run) == len(sent) and (from_start or len(run) >= CERTAIN_RUN)
    return (False, len(run)) if within else None
