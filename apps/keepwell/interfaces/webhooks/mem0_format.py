"""Mem0's names for events, and the bodies that its receivers expect."""

from keepwell.core.shapes import JsonObject
from keepwell.operations.webhook_outbox import EventType

EVENT_TYPES: dict[str, list[str]] = {
    "memory_add": [EventType.MEMORY_CREATED],
    "memory_update": [EventType.MEMORY_UPDATED],
    "memory_delete": [EventType.MEMORY_DELETED, EventType.MEMORY_SUPERSEDED],
    "memory_categorize": [],
    "ingest_job_completed": [EventType.OPERATION_SUCCEEDED],
    "ingest_job_partially_completed": [],
    "ingest_job_failed": [EventType.OPERATION_FAILED],
    "ingest_job_cancelled": [EventType.OPERATION_CANCELLED],
}
_MEM0_NAMES: dict[str, str] = {
    EventType.MEMORY_CREATED: "ADD",
    EventType.MEMORY_UPDATED: "UPDATE",
    EventType.MEMORY_SUPERSEDED: "DELETE",
    EventType.MEMORY_EXPIRED: "DELETE",
    EventType.MEMORY_DELETED: "DELETE",
    EventType.OPERATION_SUCCEEDED: "INGEST_JOB_COMPLETED",
    EventType.OPERATION_FAILED: "INGEST_JOB_FAILED",
    EventType.OPERATION_CANCELLED: "INGEST_JOB_CANCELLED",
}


def body_of(standard: JsonObject) -> JsonObject:
    """An event that Mem0 has no word for keeps its own name and data."""
    event = standard["type"]
    data = standard["data"]
    subject = data.get("operation_id", standard["id"])
    if event.startswith("memory."):
        subject = data["memory_id"]
        data = {"memory": data["memory"]["text"] if data["memory"] else ""}
    return {"event_details": {"id": subject, "event": _MEM0_NAMES.get(event, event), "data": data}}
