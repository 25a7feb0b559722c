"""Tells what policy would do to a write, without writing."""

from dataclasses import replace
from datetime import datetime

from pydantic import BaseModel

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.shapes import Shape
from keepwell.store.actions import creating, drafting
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.policy.rulebook import cite, rulebook_of
from keepwell.store.policy.rules import Action, Effect, RuleSet
from keepwell.store.policy.verdicts import decide


class Trial(Shape):
    memory: NewMemory
    role: Role = Role.AGENT
    """Of the key that would write."""
    action: Action = "create"
    target_origin: Origin = Origin.USER
    """Unless it is a `create`: the origin of the memory that would change."""
    project: RuleSet | None = None
    """Rules to try in place of the project's."""
    workspace: RuleSet | None = None
    """Rules to try in place of the workspace's."""


class Forecast(BaseModel):
    effect: Effect
    rule: str
    why: str
    origin: Origin
    text: str
    expires_at: datetime | None
    redactions: dict[str, int]


def dry_run(actor: Actor, trial: Trial) -> Forecast:
    actor.require_whole_project("Trying rules")
    rulebook = rulebook_of(actor)
    if trial.project:
        rulebook = replace(rulebook, project=cite("project@trial", trial.project.rules))
    if trial.workspace:
        rulebook = replace(rulebook, workspace=cite("workspace@trial", trial.workspace.rules))
    draft = creating.draft(replace(actor, role=trial.role), rulebook, trial.memory)
    is_new = trial.action == "create"
    verdict = decide(
        rulebook, replace(draft.write, action=trial.action, target_origin=None if is_new else trial.target_origin)
    )
    state = drafting.with_policy_expiry(draft.state, verdict, new=is_new)
    return Forecast(
        effect=verdict.effect,
        rule=verdict.rule,
        why=verdict.why,
        origin=state.origin,
        text=state.text,
        expires_at=state.expires_at,
        redactions=dict(draft.redactions),
    )
