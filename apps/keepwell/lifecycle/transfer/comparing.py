"""Compares a snapshot with another, with its project as it is now, or with a branch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, model_validator

from keepwell.core.actor import Actor
from keepwell.core.shapes import Name, Paged
from keepwell.core.sql import Sql, sql
from keepwell.lifecycle.transfer import branches, identity, snapshots
from keepwell.lifecycle.transfer.models import SnapshotMemory, StoredFile
from keepwell.store.memories import shown
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.models import Memory
from keepwell.store.memories.state import State
from keepwell.store.policy.rulebook import get_rules
from keepwell.workspaces.projects.settings import Settings, settings_of

_BOOKKEEPING = {"version", "updated_at"}
_CANDIDATES = 1000


class Comparing(Paged):
    snapshot: Name | None = None
    """Compare with this snapshot, instead of the present."""
    branch: Name | None = None
    """Compare with this branch as it is now. For owners."""
    cursor: Annotated[str, Field(pattern=r"^[0-9a-f-]{23}$")] | None = None
    """The `next_cursor` of the page before."""

    @model_validator(mode="after")
    def _one_other(self) -> Self:
        if self.snapshot and self.branch:
            raise ValueError("name either a snapshot or a branch")
        return self


class Difference(BaseModel):
    change: Literal["added", "removed", "changed"]
    changed: list[str]
    before: shown.Memory | None
    after: shown.Memory | None


class BeforeAndAfter(BaseModel):
    before: Any
    after: Any


class Comparison(BaseModel):
    results: list[Difference]
    next_cursor: str | None
    rules: BeforeAndAfter | None
    """Null if they are the same."""
    settings: BeforeAndAfter | None


@dataclass(frozen=True)
class _Side:
    """One side of a comparison: a snapshot, or a project as it is now."""

    rows: Sql
    """A query for each memory's lineage, time of last change, and row."""
    live: bool
    rules: object
    settings: Settings
    clocks: Clocks

    def states(self, rows: list[int]) -> dict[int, State]:
        if self.live:
            return {one.row: State.model_validate(one) for one in Memory.objects.filter(row__in=rows)}
        return {one.id: State.model_validate(one.state) for one in SnapshotMemory.objects.filter(id__in=rows)}

    def show(self, state: State | None) -> shown.Memory | None:
        return shown.Memory.of(state, self.clocks) if state else None


def compare(actor: Actor, name: str, asked: Comparing) -> Comparison:
    before = _snapshot_side(snapshots.get_ready(actor, name))
    if asked.snapshot:
        after = _snapshot_side(snapshots.get_ready(actor, asked.snapshot))
    elif asked.branch:
        after = _live_side(replace(actor, project_id=branches.get(actor, asked.branch).id))
    else:
        after = _live_side(actor)
    found = list(islice(_differences(before, after, asked.cursor or ""), asked.limit + 1))
    return Comparison(
        results=[difference for _, difference in found[: asked.limit]],
        next_cursor=found[asked.limit - 1][0] if len(found) > asked.limit else None,
        rules=_if_changed(before.rules, after.rules),
        settings=_if_changed(before.settings, after.settings),
    )


def _snapshot_side(row: StoredFile) -> _Side:
    rows = sql("SELECT lineage, updated_at, id AS row FROM transfer_snapshotmemory WHERE snapshot_id = %s", row.id)
    settings = Settings.model_validate(row.setup["settings"])
    clocks = Clocks(stale_after=settings.stale_after, now=row.taken_at or row.created_at)
    return _Side(rows, False, row.setup["rules"], settings, clocks)


def _live_side(actor: Actor) -> _Side:
    rows = sql(
        f"""SELECT left(id::text, {identity.LINEAGE_CHARACTERS}) COLLATE "C" AS lineage, updated_at, row
            FROM memories_memory WHERE realm_id = %(realm_id)s AND known_to IS NULL AND standing <> 'deleted'""",
        realm_id=actor.project_id,
    )
    settings = settings_of(actor)
    return _Side(rows, True, get_rules(actor, "project").rules, settings, Clocks(stale_after=settings.stale_after))


def _differences(before: _Side, after: _Side, cursor: str) -> Iterator[tuple[str, Difference]]:
    """Yields each difference with its cursor.

    A copy keeps its time of last change, so only memories whose times differ are read.
    """
    while candidates := sql(
        """SELECT lineage, a.row AS old_row, b.row AS new_row
           FROM (%(before)s) a FULL JOIN (%(after)s) b USING (lineage)
           WHERE a.updated_at IS DISTINCT FROM b.updated_at AND lineage > %(cursor)s
           ORDER BY lineage LIMIT %(limit)s""",
        before=before.rows,
        after=after.rows,
        cursor=cursor,
        limit=_CANDIDATES,
    ).fetch():
        olds = before.states([old_row for _, old_row, _ in candidates])
        news = after.states([new_row for _, _, new_row in candidates])
        for cursor, old_row, new_row in candidates:
            old = olds.get(old_row)
            new = news.get(new_row)
            changed = _changed(old, new) if old and new else []
            change: Literal["added", "removed", "changed"]
            if changed:
                change = "changed"
            elif new and not old:
                change = "added"
            elif old and not new:
                change = "removed"
            else:
                continue
            yield cursor, Difference(change=change, changed=changed, before=before.show(old), after=after.show(new))


def _changed(old: State, new: State) -> list[str]:
    names = identity.renamed(old, identity.ancestor).differences(identity.renamed(new, identity.ancestor))
    return [name for name in names if name not in _BOOKKEEPING]


def _if_changed(before: object, after: object) -> BeforeAndAfter | None:
    return None if before == after else BeforeAndAfter(before=before, after=after)
