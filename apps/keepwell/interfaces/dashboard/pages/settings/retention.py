"""A project's rules of retention, which delete memories by age."""

from typing import get_args

from django.db import transaction

from keepwell.core.actor import Role
from keepwell.core.errors import Conflict, NotFound
from keepwell.core.shapes import parse
from keepwell.interfaces.dashboard.pages.settings.general import format_number
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.store.memories.kinds import Kind
from keepwell.workspaces.projects.models import Project
from keepwell.workspaces.projects.settings import Retention, Settings, change_settings, settings_of


class RetentionForm(Retention):
    days: float

    @property
    def rule(self) -> Retention:
        return parse(Retention, vars(self))


@page("settings/retention", Role.ADMIN)
def retention(visit: Visit) -> Render:
    current = settings_of(visit.actor)
    rules = [(rule, format_number(rule.days)) for rule in current.retention]
    return Render("settings/retention.html", {"rules": rules, "restore_days": format_number(current.restore_days)})


@page("settings/retention/new", Role.ADMIN)
def new_retention_rule(_visit: Visit) -> Dialog:
    return Dialog("settings/new_rule.html", {"kinds": get_args(Kind)})


@action("settings/retention/add", Role.ADMIN)
@transaction.atomic
def add_retention_rule(visit: Visit, form: RetentionForm) -> Done:
    rule = form.rule
    rules = _locked_rules(visit)
    if rule in rules:
        raise Conflict("The project has this rule already.")
    changes = parse(Settings, {"retention": [*rules, rule]})
    matching = ", ".join(f"{name} {value}" for name, value in rule.model_dump(exclude={"days"}).items() if value)
    affected = f"memories with {matching}" if matching else "every memory of the project"
    visit.confirm(
        f"Delete memories after {format_number(rule.days)} days?",
        f"This applies to {affected}. Those that are already older are deleted, starting within 10 minutes.",
        button="Add the rule",
    )
    change_settings(visit.actor, changes)
    return Done("The rule is added.")


@action("settings/retention/remove", Role.ADMIN)
@transaction.atomic
def remove_retention_rule(visit: Visit, form: RetentionForm) -> Done:
    rules = _locked_rules(visit)
    if form.rule not in rules:
        raise NotFound("The project no longer has this rule.")
    change_settings(visit.actor, Settings(retention=[rule for rule in rules if rule != form.rule]))
    return Done("The rule is removed.")


def _locked_rules(visit: Visit) -> list[Retention]:
    """Locks the project and returns its rules, so that two admins who edit at once do not undo each other."""
    Project.objects.select_for_update(no_key=True).get(id=visit.project.id)
    return settings_of(visit.actor).retention
