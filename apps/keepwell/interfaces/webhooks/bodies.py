"""Writes a delivery's body just before it is sent, from the records as they still are."""

from uuid import UUID

from pydantic_core import to_json

from keepwell.core.shapes import JsonObject
from keepwell.interfaces.webhooks import mem0_format
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.lifecycle.importing import jobs
from keepwell.operations.models import Delivery
from keepwell.operations.webhook_outbox import EventType
from keepwell.store.memories import shown
from keepwell.store.memories.chain import Payload
from keepwell.store.memories.clocks import Clocks
from keepwell.store.memories.models import CURRENT, Entry, Memory
from keepwell.store.memories.state import State
from keepwell.writing.documents import lifecycle
from keepwell.writing.documents.models import Version
from keepwell.writing.ingestion import messages

_INGEST_JOB_KINDS = (messages.KIND, lifecycle.KIND, jobs.KIND)


class NothingToSend(Exception):
    def __init__(self, cause: str) -> None:
        self.cause = cause


def body_of(delivery: Delivery, endpoint: Endpoint) -> str:
    data: JsonObject = delivery.data | shown.owner(delivery.scope)
    if delivery.memory_id:
        data |= {"memory_id": delivery.memory_id, "memory": _memory(delivery, delivery.memory_id)}
    if delivery.event == EventType.DOCUMENT_INDEXED:
        data |= _document(data.pop("version_id"))
    body = {
        "id": delivery.event_id,
        "type": delivery.event,
        "timestamp": delivery.created_at,
        "project_id": delivery.realm_id,
        "data": data,
    }
    if endpoint.format == "standard":
        return to_json(body).decode()
    if delivery.event.startswith("operation.") and data["kind"] not in _INGEST_JOB_KINDS:
        raise NothingToSend("not_an_ingest_job")
    return to_json(mem0_format.body_of(body)).decode()


def _memory(delivery: Delivery, memory_id: UUID) -> JsonObject | None:
    """Returns the memory as the event's ledger entry left it, or as it is if there is none. A deleted one is None."""
    row = Memory.objects.filter(CURRENT, id=memory_id, hidden=False).first()
    if row is None or delivery.event == EventType.MEMORY_DELETED:
        return None
    if "entry" not in delivery.data:
        return shown.Memory.of(State.model_validate(row), Clocks()).model_dump(mode="json")
    entry = Entry.objects.filter(memory_id=memory_id, number=delivery.data["entry"]).first()
    if entry is None or entry.payload is None:
        return None
    state = Payload.model_validate_json(entry.payload).state
    return shown.Memory.of(state, Clocks(now=entry.recorded_at)).model_dump(mode="json")


def _document(version_id: str) -> JsonObject:
    found = Version.objects.filter(version_id=version_id).values_list("document_name", "number", "chunk_count").first()
    if found is None:
        raise NothingToSend("document_deleted")
    return dict(zip(("document_id", "version", "chunks"), found, strict=True))
