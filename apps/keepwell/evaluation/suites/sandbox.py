"""Where cases run: in transactions that are never committed, with files kept in memory.

No worker, webhook, log or other case sees what a case did, and nothing is left behind, however the process ends.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import cast
from uuid import UUID, uuid4

from django.db import transaction

from keepwell.core import storage
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.evaluation.suites.shapes import Suite
from keepwell.evaluation.suites.steps import Check
from keepwell.store.policy import rulebook
from keepwell.store.policy.rulebook import Tier
from keepwell.store.policy.rules import RuleSet
from keepwell.workspaces.projects.llm import copy_llm
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.tenants.context import in_workspace
from keepwell.workspaces.tenants.models import Workspace
from keepwell.workspaces.tenants.provisioning import exclusive_transaction, new_workspace


@dataclass(frozen=True)
class Sandbox:
    workspace_id: UUID
    source: Actor | None
    """The project whose settings, LLM and rules apply."""
    rules: dict[Tier, RuleSet]
    """These rules are set again for each case."""

    @property
    def starts_empty(self) -> bool:
        return self.source is None or self.source.workspace_id != self.workspace_id

    @contextmanager
    def case(self) -> Iterator[Actor]:
        """Yields the owner of the project that one case runs in, and rolls everything back afterwards."""
        with in_workspace(self.workspace_id), _rolled_back(), storage.scratch():
            if self.source is None or self.starts_empty:
                yield self.new_project()
            else:
                yield self._with_rules(operator_of(Project.objects.get(id=self.source.project_id)))

    def new_project(self) -> Actor:
        settings = Project.objects.get(id=self.source.project_id).settings if self.source else {}
        owner = operator_of(Project.objects.create(workspace_id=self.workspace_id, name=uuid4().hex, settings=settings))
        if self.source:
            copy_llm(self.source, owner)
        return self._with_rules(owner)

    def _with_rules(self, owner: Actor) -> Actor:
        for tier, rules in self.rules.items():
            rulebook.set_rules(owner, tier, rules)
        return owner


@contextmanager
def in_temporary_workspace(source: Actor | None = None, rules: RuleSet | None = None) -> Iterator[Sandbox]:
    """Yields a sandbox in a temporary workspace, since a real workspace shares records with all its projects."""
    tiers: tuple[Tier, ...] = ("workspace", "project")
    copied = {tier: _rules_of(source, tier) for tier in tiers} if source else {}
    if rules:
        copied["project"] = rules
    with _rolled_back():
        with exclusive_transaction():
            workspace = cast(Workspace, new_workspace(f"evaluation {uuid4().hex}"))
        yield Sandbox(workspace.id, source, copied)


def in_project(project: Actor, suites: Sequence[Suite], rules: RuleSet | None = None) -> Sandbox:
    """Returns a sandbox in which each case starts from what the project holds."""
    project.require_whole_project("Evaluating a project")
    writes = any(not isinstance(step, Check) for suite in suites for case in suite.cases for step in case.steps)
    if writes and not Project.objects.filter(id=project.project_id, branched_from__isnull=False).exists():
        raise Invalid(
            "This project is not a branch, and a case that writes would hold up its writers. "
            "Make one with `keepwell snapshots branch`."
        )
    return Sandbox(project.workspace_id, project, {"project": rules} if rules else {})


def _rules_of(source: Actor, tier: Tier) -> RuleSet:
    with in_workspace(source.workspace_id):
        return RuleSet(rules=rulebook.get_rules(source, tier).rules)


@contextmanager
def _rolled_back() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
