"""Snapshots: taking, comparing, branching, restoring and deleting them."""

from typing import Annotated

from pydantic import Field

from keepwell.core.actor import Role
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Name, Paged, Shape, parse
from keepwell.interfaces.dashboard.pages.policy import wording
from keepwell.interfaces.dashboard.pages.transfer.outcomes import open_job, under_way
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.lifecycle.transfer import branches, comparing, restoring, snapshots
from keepwell.lifecycle.transfer.comparing import BeforeAndAfter, Comparing
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.store.policy.rules import RuleSet

_BRANCHES_OFFERED = 100


class SnapshotName(Shape):
    name: Name


class NewBranch(SnapshotName):
    project: Name


class ComparisonQuery(Paged, SnapshotName):
    against: Annotated[str, Field(pattern=r"^(snapshot|branch):")] | None = None
    """The snapshot or branch to compare with. It defaults to the project as it is now."""


@page("transfer", Role.ADMIN)
def transfer(visit: Visit, query: Paged) -> Render:
    found = paginate(snapshots.snapshots(visit.actor).defer("setup"), NEWEST_FIRST, query)
    running = under_way(visit, snapshots.KIND, restoring.KIND, branches.KIND)
    return Render("snapshots/list.html", {"page": found, "running": running})


@page("transfer/snapshots/new", Role.ADMIN)
def new_snapshot(_visit: Visit) -> Dialog:
    return Dialog("snapshots/new.html")


@action("transfer/snapshots/take", Role.ADMIN)
def take_snapshot(visit: Visit, form: SnapshotName) -> Done:
    snapshots.start(visit.actor, form.name)
    return Done()


@page("transfer/snapshots/changes", Role.ADMIN)
def compare_snapshot(visit: Visit, query: ComparisonQuery) -> Render:
    side, _, other = (query.against or "").partition(":")
    comparison = parse(Comparing, query.model_dump(include={"limit", "cursor"}) | ({side: other} if side else {}))
    found = comparing.compare(visit.actor, query.name, comparison)
    snapshot = snapshots.get(visit.actor, query.name)
    before = vars(found.settings.before) if found.settings else {}
    after = vars(found.settings.after) if found.settings else {}
    settings = [(name, before[name], after[name]) for name in before if before[name] != after[name]]
    context = {
        "snapshot": snapshot,
        "page": found,
        "query": query,
        "others": _comparable_names(visit, snapshot),
        "settings": settings,
        "rules": _rule_changes(found.rules) if found.rules else [],
    }
    return Render("snapshots/changes.html", context)


@page("transfer/snapshots/branching", Role.OWNER)
def new_branch(visit: Visit, query: SnapshotName) -> Dialog:
    return Dialog("snapshots/branch.html", {"snapshot": snapshots.get_ready(visit.actor, query.name)})


@action("transfer/snapshots/branch", Role.OWNER)
def branch_snapshot(visit: Visit, form: NewBranch) -> Done:
    return open_job(visit, branches.start(visit.actor, form.name, form.project))


@action("transfer/snapshots/restore", Role.ADMIN)
def restore_snapshot(visit: Visit, form: SnapshotName) -> Done:
    name = snapshots.get_ready(visit.actor, form.name).name
    visit.confirm(
        f"Take the project back to “{name}”?",
        "Newer memories, messages and documents are removed, and rules and settings go back too. "
        "A snapshot of the present is taken first, so that you can undo this. Pause your agents until it has ended.",
        button="Restore",
        typed=name,
    )
    return open_job(visit, restoring.start(visit.actor, name))


@action("transfer/snapshots/delete", Role.ADMIN)
def delete_snapshot(visit: Visit, form: SnapshotName) -> Done:
    name = snapshots.get(visit.actor, form.name).name
    visit.confirm(f"Delete “{name}”?", "It can no longer be restored. Its branches stay.", button="Delete")
    snapshots.delete(visit.actor, name)
    return Done("The snapshot is deleted.")


def _rule_changes(rules: BeforeAndAfter) -> list[wording.Change]:
    return wording.changes(RuleSet(rules=rules.before).rules, RuleSet(rules=rules.after).rules)


def _comparable_names(visit: Visit, snapshot: StoredFile) -> dict[str, list[str]]:
    """Returns the names of the snapshots and branches that the snapshot can be compared with, newest first."""
    ready = snapshots.snapshots(visit.actor).exclude(path="").exclude(id=snapshot.id)
    found = {"snapshot": list(ready.order_by("-created_at").values_list("name", flat=True))}
    if visit.actor.has(Role.OWNER):
        names = visit.project.branches.order_by("-created_at").values_list("name", flat=True)
        found["branch"] = list(names[:_BRANCHES_OFFERED])
    return found
