"""Loads rules and settings. They affect every record of a project, so a project that is in use keeps its own."""

from dataclasses import replace

from keepwell.core.database import lock
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.lifecycle.transfer.records import RULES, SETTINGS, SettingsRecord
from keepwell.store.policy.models import RuleSetVersion
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Rulebook
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects.models import LlmChoice, Project
from keepwell.writing.conversations.models import Conversation
from keepwell.writing.documents.models import Document


def setup_in(reader: Reader) -> JsonObject:
    """Returns the rules and the settings that were in force when the archive was made."""
    setup: JsonObject = {"rules": [], "settings": {}}
    for rules in reader.records(RULES):
        setup["rules"] = rules.stored
    for record in reader.records(SETTINGS):
        setup["settings"] = record.settings
    return setup


def rules_to_apply(load: Load) -> Rulebook:
    """Returns the rules that loaded entries must pass.

    The archive's own rules are not applied to its history, which may be older than they are.
    """
    if load.trusted:
        return Rulebook()
    rulebook = rulebook_of(load.actor)
    stored = [cited.rule.model_dump(mode="json", exclude_none=True) for cited in rulebook.project]
    own = not load.actor.bound.ids and stored == setup_in(load.reader)["rules"]
    return replace(rulebook, project=()) if own else rulebook


def load_setup(load: Load) -> None:
    project_id = load.actor.project_id
    evidence = (model.objects.filter(realm_id=project_id).exists() for model in (Conversation, Document))
    unused = load.trusted or not (load.actor.bound.ids or load.ledger_length_at_start(project_id) or any(evidence))
    for batch in load.batches(SETTINGS):
        with load.step(SETTINGS, batch) as records:
            for record in records:
                _settings(load, record, unused=unused)
    # A version is taken only if the project has all those before it, so two histories are never mixed.
    for versions in load.batches(RULES):
        with load.step(RULES, versions):
            lock(f"rules {project_id}")
            rows = RuleSetVersion.objects.filter(realm_id=project_id)
            for one in versions:
                follows = rows.count() == one.version - 1 and RULES.name not in load.counted("conflicting")
                if rows.filter(version=one.version, rules=one.stored).exists():
                    load.count("known", RULES.name)
                elif unused and follows:
                    row = rows.create(
                        realm_id=project_id, version=one.version, rules=one.stored, created_by=one.created_by.as_json()
                    )
                    rows.filter(id=row.id).update(created_at=one.created_at)
                    log.record(load.actor, "policy.changed", tier="project", version=one.version)
                    load.count("added", RULES.name)
                else:
                    load.count("conflicting", RULES.name)


def _settings(load: Load, record: SettingsRecord, *, unused: bool) -> None:
    project = Project.objects.select_for_update(no_key=True).get(id=load.actor.project_id)
    if unused and record.llm:
        instructions = load.redacted(Scope(shared="project"), "", record.llm.instructions)
        LlmChoice.objects.get_or_create(
            project=project, defaults={"enabled": record.llm.enabled, "instructions": instructions}
        )
    if record.settings.items() <= project.settings.items():
        load.count("known", SETTINGS.name, bool(record.settings))
    elif unused and not project.settings:
        project.settings = record.settings
        project.save(update_fields=["settings"])
        log.record(load.actor, "settings.changed", **record.settings)
        load.count("added", SETTINGS.name)
    else:
        load.count("conflicting", SETTINGS.name)
