"""Loads feedback. A query's sketch is kept only if this workspace has the vector space that made it."""

from collections.abc import Mapping
from dataclasses import replace
from uuid import UUID

from keepwell.core.database import lock
from keepwell.core.rows import scope_columns
from keepwell.lifecycle.transfer import identity
from keepwell.lifecycle.transfer.loading.load import Load
from keepwell.lifecycle.transfer.records import FEEDBACK, FeedbackRecord
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.passages.models import Space
from keepwell.store.policy.models import Review
from keepwell.store.redaction import Redactor
from keepwell.writing.feedback import sketches
from keepwell.writing.feedback.models import Feedback, Subject
from keepwell.writing.feedback.records import id_of
from keepwell.writing.feedback.sketches import Sketch


def load_feedback(load: Load) -> None:
    actor = load.actor
    for batch in load.batches(FEEDBACK):
        with load.step(FEEDBACK, batch) as records:
            ids = identity.resolve(actor, identity.MEMORIES, (one.id for record in records for one in record.memories))
            memories = Memory.objects.filter(CURRENT, realm_id__in=actor.realms, id__in=ids.values())
            present = set(memories.values_list("id", flat=True))
            memory_ids = {given: id_ for given, id_ in ids.items() if id_ in present}
            spaces = dict(Space.objects.filter(dropping=False).values_list("model", "id"))
            for record in records:
                _load_one(load, record, memory_ids, spaces)


def _load_one(load: Load, record: FeedbackRecord, memory_ids: Mapping[UUID, UUID], spaces: Mapping[str, int]) -> None:
    """Loads one piece of feedback. As when it is given, a key's later feedback on a thing replaces its earlier."""
    owner = scope_columns(load.actor.project_id, record.scope)
    places = {memory_ids[one.id]: one.place for one in record.memories if one.id in memory_ids}
    # Once its memory is purged, nothing says which memory it was about, so its own id stands in.
    about = None if record.whole_recall else next(iter(places), record.id)
    id_ = id_of(replace(load.actor, key_id=record.key_id), record.scope, record.recall_id, about)
    lock(f"feedback {id_}")
    stored = Feedback.objects.filter(id=id_)
    given = record.model_dump(include={"recall_id", "key_id", "signal"})
    duplicates = Feedback.objects.filter(**owner, **given, created_at=record.created_at)
    if stored.filter(created_at__gte=record.created_at).exists() or (not places and duplicates.exists()):
        load.count("known", FEEDBACK.name)
        return
    if record.memories and not places:
        load.count("conflicting", FEEDBACK.name)
        return
    query = record.query
    sketch = Sketch(spaces[query.embedder], query.sketch) if query and query.embedder in spaces else None
    stored.delete()
    Feedback.objects.create(
        **owner,
        **given,
        **sketches.columns(sketch),
        id=id_,
        reward=record.reward,
        reason=_reason(load, record),
        review_id=record.review_id and _review_id(load, record.review_id),
        imported_by=load.job.operation_id,
    )
    stored.update(created_at=record.created_at)
    Subject.objects.bulk_create(Subject(feedback_id=id_, memory_id=one, place=place) for one, place in places.items())
    load.count("added", FEEDBACK.name)


def _reason(load: Load, record: FeedbackRecord) -> str:
    redactor = Redactor(personal=True)
    reason: str = record.reason if load.trusted else redactor.json(record.reason)
    load.count_secrets(redactor.found)
    return reason


def _review_id(load: Load, given: UUID) -> UUID | None:
    id_ = identity.resolve(load.actor, identity.REVIEWS, [given])[given]
    return id_ if Review.objects.filter(id=id_, realm_id__in=load.actor.realms).exists() else None
