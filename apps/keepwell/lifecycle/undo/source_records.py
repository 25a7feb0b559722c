"""Finds all that a source wrote, in every store."""

import json
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.db.models.lookups import In

from keepwell.core.actor import Actor, Role
from keepwell.core.errors import NotFound
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import Sql, sql
from keepwell.lifecycle.undo.requests import Source
from keepwell.operations.models import ExpiredOperation, Operation
from keepwell.store.memories.models import Entry, Memory
from keepwell.store.policy.models import Review, UndoMark
from keepwell.workspaces.projects.models import Key
from keepwell.writing.conversations import selectors as conversations
from keepwell.writing.conversations.models import Message
from keepwell.writing.documents.models import Version
from keepwell.writing.feedback.models import Feedback
from keepwell.writing.work.models import Handoff, Revision

_STATING_ACTIONS = ("created", "held", "repeated")
_NOTHING = Q(pk__in=[])


@dataclass(frozen=True)
class SourceRecords:
    """Lazy queries for what a source wrote. They leave out what the running undo writes."""

    operations: QuerySet[Operation]
    entries: QuerySet[Entry]
    marks: QuerySet[UndoMark]
    """The marks of the undos that the source ran."""
    reviews: QuerySet[Review]
    messages: QuerySet[Message]
    versions: QuerySet[Version]
    revisions: QuerySet[Revision]
    handoffs: QuerySet[Handoff]
    feedback: QuerySet[Feedback]

    @property
    def in_realms(self) -> list[QuerySet[Any]]:
        """The queries whose rows may be shared with the whole workspace."""
        return [self.entries, self.marks, self.reviews, self.messages, self.versions]


def identified(actor: Actor, source: Source) -> Source:
    """Returns the source, once it is known to exist and the actor may undo it. A conversation gets its whole scope."""
    actor.require_whole_project("Undoing")
    if source.shared == "workspace":
        actor.require(Role.OWNER, "Undoing what the whole workspace shares")
    if source.key_id:
        known = Key.objects.filter(project_id=actor.project_id, id=source.key_id).exists()
    else:
        known = _wrote_anything(written_by(actor, source.model_copy(update={"since": None, "until": None})))
    if not known and source.conversation_id:
        address = conversations.Address(**source.model_dump(include={"user_id", "agent_id", "run_id", "shared"}))
        found = conversations.get_conversation(actor, source.conversation_id, address)
        source = source.model_copy(update=dict(found.scope.ids))
    elif not known:
        names = {"operation": source.operation_id, "document": source.document_id, "key": source.key_id}
        kind = next((name for name, given in names.items() if given), "run")
        raise NotFound(f"There is no such {kind}.")
    written = written_by(actor, source)
    if any(rows.filter(realm_id=actor.workspace_id).exists() for rows in written.in_realms):
        actor.require(Role.OWNER, "Undoing a source that wrote what the whole workspace shares")
    return source


def within(source: Source, column: str) -> Q:
    bounds = {f"{column}__gte": source.since, f"{column}__lt": source.until}
    return Q(**{bound: moment for bound, moment in bounds.items() if moment})


def written_by(actor: Actor, source: Source) -> SourceRecords:
    operations = Operation.objects.filter(_operations_of(actor, source), realm_id=actor.project_id)
    operations = operations.exclude(id=actor.operation_id) if actor.operation_id else operations
    started = operations.filter(within(source, "created_at"))
    expired = _expired_operations(actor, source).filter(within(source, "created_at"))
    started_ids = started.values("id").union(expired.values("id"))
    unrecorded = _unrecorded_evidence(actor, source)
    entries = Entry.objects.filter(realm_id__in=actor.realms)
    # What an operation wrote after `until` counts, if it began in time.
    direct = _entries_of(actor, source) | Q(operation_id__in=operations.values("id"))
    by_source = direct & within(source, "recorded_at") | Q(operation_id__in=started_ids)
    # Imported records keep the archive's times and authors, so they are found by the operation that loaded them.
    loads = list(started.filter(payload__has_key="loads_into").values_list("id", flat=True))
    loads += expired.filter(loaded_archive=True).values_list("id", flat=True)
    loads += _unrecorded_loads(actor, source)
    by_source |= _imported_entries(loads)
    imported = Q(imported_by__in=loads)
    reviews = Review.objects.filter(
        _signed_by("requested_by", source) & within(source, "created_at")
        | Q(sql("(requested_by->>'operation_id')::uuid IN (%s)", _as_subquery(started_ids)).condition),
        realm_id__in=actor.realms,
    )
    approved = reviews.filter(status=Review.Status.APPROVED).exclude(action="create")
    approvals = entries.filter(
        recorded_at__in=approved.values("decided_at"), memory_id__in=approved.values("memory_id")
    )
    undos = UndoMark.objects.filter(realm_id__in=actor.realms)
    evidence = imported | Q(operation_id__in=started_ids) | unrecorded & within(source, "created_at")
    messages, versions, work = _evidence_of(actor, source)
    return SourceRecords(
        operations=started,
        entries=entries.filter(by_source | Q(id__in=approvals.values("id")))
        .exclude(action__in=["withdrawn", "split"])
        .exclude(Exists(undos.filter(operation_id=OuterRef("operation_id")))),
        marks=undos.filter(operation_id__in=started_ids),
        reviews=reviews,
        messages=Message.objects.filter(evidence | messages & within(source, "created_at"), realm_id__in=actor.realms),
        versions=Version.objects.filter(evidence | versions & within(source, "created_at"), realm_id__in=actor.realms),
        revisions=Revision.objects.filter(
            imported | (work | _signed_by("actor", source)) & within(source, "created_at"),
            work__realm_id=actor.project_id,
        ),
        handoffs=Handoff.objects.filter(
            imported | _signed_by("created_by", source) & within(source, "created_at"), realm_id=actor.project_id
        ),
        feedback=Feedback.objects.filter(
            imported | _feedback_of(source) & within(source, "created_at"), realm_id=actor.project_id
        ),
    )


def _wrote_anything(written: SourceRecords) -> bool:
    return any(rows.exists() for rows in vars(written).values())


def _as_subquery(ids: QuerySet[Any, Any]) -> Sql:
    text, params = ids.query.sql_with_params()
    return Sql(text, tuple(params))


def _expired_operations(actor: Actor, source: Source) -> QuerySet[ExpiredOperation]:
    """Returns the expired operations of a key or an operation. Other sources find their records by scope."""
    by_key = (
        Q(key_id__in=with_short_lived_keys(source.key_id).values("id")) if source.key_id else Q(id=source.operation_id)
    )
    return ExpiredOperation.objects.filter(by_key, realm_id=actor.project_id)


def _unrecorded_evidence(actor: Actor, source: Source) -> Q:
    """Matches the evidence of operations that expired under release 0.1.0, which kept no record of them."""
    if source.operation_id:
        return Q(operation_id=source.operation_id, realm_id=actor.project_id)
    if not source.key_id:
        return _NOTHING
    signed = Entry.objects.filter(
        realm_id__in=actor.realms, key_id__in=with_short_lived_keys(source.key_id).values("id")
    )
    return Q(operation_id__in=signed.exclude(operation_id=None).values("operation_id"))


def _unrecorded_loads(actor: Actor, source: Source) -> list[UUID]:
    """Returns the ids of the source's imports that expired under release 0.1.0.

    Each entry that an import brought names that import and its key.
    """
    if source.key_id:
        may_have_imported = Key.objects.filter(id=source.key_id, role__in=[Role.ADMIN, Role.OWNER]).exists()
    else:
        may_have_imported = (
            bool(source.operation_id) and not Operation.objects.filter(id__in=[source.operation_id]).exists()
        )
    if not may_have_imported:
        return []
    named = source.operation_id or source.key_id
    found = sql(
        """SELECT DISTINCT (signature->>'operation_id')::uuid AS id FROM (
               SELECT payload::jsonb->'imported_by' AS signature FROM memories_entry
               WHERE realm_id = %(realm_id)s AND strpos(payload, '"imported_by":{') > 0
                 AND strpos(payload, %(named)s) > 0
           ) imported WHERE %(named)s IN (signature->>'operation_id', signature->>'key_id')
           EXCEPT SELECT id FROM operations_operation EXCEPT SELECT id FROM operations_expiredoperation""",
        realm_id=actor.project_id,
        named=str(named),
    )
    return [id_ for (id_,) in found.fetch()]


def with_short_lived_keys(key_id: UUID) -> QuerySet[Key]:
    """Returns the key and the short-lived keys that it made.

    Without those, a leaked key could write through them, out of an undo's reach.
    """
    return Key.objects.filter(Q(id=key_id) | Q(created_by=key_id, short_lived=True))


def _by_key(path: str, key_id: UUID) -> Q:
    return Q(In(KT(path), with_short_lived_keys(key_id).values(text=Cast("id", TextField())).query))


def _signed_by(column: str, source: Source) -> Q:
    if source.key_id:
        return _by_key(f"{column}__key_id", source.key_id)
    return _NOTHING


def _in_exact_scope(actor: Actor, scope: Scope) -> dict[str, Any]:
    # The digest alone would do, but the ids have the indexes.
    return {"scope_digest": scope.digest(actor.realm_of(scope)), "shared": scope.shared, **scope.ids}


def _operations_of(actor: Actor, source: Source) -> Q:
    if source.operation_id:
        return Q(id=source.operation_id)
    if source.key_id:
        return _by_key("actor__key_id", source.key_id)
    own = Q(scope_digest=source.scope.digest(actor.project_id))
    # The ids are compared as text, since a lookup by JSON key would read an id such as `1` as a number.
    if source.conversation_id:
        return own & Q(sql("payload->'summary'->>'conversation_id' = %s", source.conversation_id).condition)
    if source.document_id:
        versions = Version.objects.filter(**_in_exact_scope(actor, source.scope), document_name=source.document_id)
        ids = [str(id_) for id_ in versions.values_list("version_id", flat=True)]
        about = sql(
            "(payload->>'version_id' = ANY(%(version_ids)s) OR result->>'document_id' = %(document_id)s)",
            version_ids=ids,
            document_id=source.document_id,
        )
        return own & Q(about.condition)
    # An undo carries its source's scope, and is no part of that source.
    return Q(**source.scope.ids) & ~Q(kind="undo")


def _evidence_of(actor: Actor, source: Source) -> tuple[Q, Q, Q]:
    """Matches the source's messages, versions and working state, whether or not their operations are still kept."""
    if source.operation_id or source.key_id:
        return _NOTHING, _NOTHING, _NOTHING
    if source.conversation_id:
        return Q(**_in_exact_scope(actor, source.scope), conversation_id=source.conversation_id), _NOTHING, _NOTHING
    if source.document_id:
        return _NOTHING, Q(**_in_exact_scope(actor, source.scope), document_name=source.document_id), _NOTHING
    ids = source.scope.ids
    return Q(**ids), Q(**ids), Q(**{f"work__{name}": value for name, value in ids.items()})


def _feedback_of(source: Source) -> Q:
    if source.key_id:
        return Q(key_id__in=with_short_lived_keys(source.key_id).values("id"))
    return _NOTHING if source.operation_id or source.conversation_id or source.document_id else Q(**source.scope.ids)


def _entries_of(actor: Actor, source: Source) -> Q:
    if source.operation_id:
        # A workspace's ledger is shared, and may have another project's operation.
        return Q(operation_id=source.operation_id, realm_id=actor.project_id)
    if source.key_id:
        return Q(key_id__in=with_short_lived_keys(source.key_id).values("id"))
    scope = source.scope
    rows = Memory.objects.filter(realm_id=actor.realm_of(scope))
    if source.document_id:
        return _citing(rows.filter(**_in_exact_scope(actor, scope)), {"type": "document", "id": source.document_id})
    # What is learnt about a user outlasts the run in which they said it.
    without_run = replace(scope, run_id="")
    if source.conversation_id:
        owners = Q(**_in_exact_scope(actor, scope)) | (
            Q(**_in_exact_scope(actor, without_run)) if scope.user_id else _NOTHING
        )
        cited = {"type": "message", "conversation_id": source.conversation_id}
        return _citing(rows.filter(owners), cited, run_id=scope.run_id)
    episodes = rows.filter(**without_run.ids, kind="episodic", metadata__contains={"run_id": scope.run_id})
    return (
        Q(Exists(rows.filter(**scope.ids, id=OuterRef("memory_id"))))
        & ~Q(action__in=["deleted", "rejected", "retired"])
        | Q(memory_id__in=episodes.values("id"), action__in=["created", "held"])
        | _citing(rows.filter(**without_run.ids), {"type": "message"}, run_id=scope.run_id)
    )


def _imported_entries(operation_ids: list[UUID]) -> Q:
    ids = list(map(str, operation_ids))
    # The plain search spares other payloads from being parsed.
    signed = sql(
        """CASE WHEN payload LIKE ANY(%(patterns)s)
                THEN payload::jsonb->'imported_by'->>'operation_id' = ANY(%(ids)s) ELSE FALSE END""",
        patterns=[f"%{id_}%" for id_ in ids],
        ids=ids,
    )
    return Q(signed.condition) if ids else _NOTHING


def _citing(rows: QuerySet[Memory], cited: JsonObject, *, run_id: str = "") -> Q:
    """Matches the entries that added a source like `cited` to one of the memories."""
    adds = sql(
        """EXISTS (SELECT FROM jsonb_array_elements(memories_memory.sources) s
                   WHERE s @> %(cited)s::jsonb AND coalesce(s->>'run_id', '') = %(run_id)s AND NOT EXISTS (
                       SELECT FROM memories_memory earlier
                       WHERE earlier.id = memories_memory.id AND earlier.known_to = memories_memory.known_from
                         AND earlier.sources @> jsonb_build_array(s)))""",
        cited=json.dumps(cited),
        run_id=run_id,
    )
    found = list(rows.filter(adds.condition).values_list("id", "known_from"))
    if not found:
        return _NOTHING
    pairs = sql(
        "(memory_id, recorded_at) IN (SELECT * FROM unnest(%(ids)s::uuid[], %(times)s::timestamptz[]))",
        ids=[memory_id for memory_id, _ in found],
        times=[known_from for _, known_from in found],
    )
    return Q(pairs.condition, action__in=_STATING_ACTIONS)
