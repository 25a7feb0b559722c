"""Writes a marker through every write path."""

import json
import random
import string
from uuid import uuid4

from keepwell.operations.webhook_outbox import EventType


def new_marker():
    """One word, which the stemmer leaves as it is."""
    return "zq" + "".join(random.SystemRandom().choices(string.ascii_lowercase, k=9)) + "x"


def done(caller, method, path, body=None, **options):
    operation = caller.call(method, path, body, wait=30, **options)
    assert operation["status"] == "succeeded", operation
    return operation


def erase(caller, **ids):
    return done(caller, "POST", "/erasures", ids)["result"]


def once():
    return {"headers": {"Idempotency-Key": uuid4().hex}}


def observed(caller, marker, **ids):
    """Three memories, and the observation that quotes them."""
    texts = [
        f"The user hated the long layover in {marker.title()}.",
        "The user missed a wedding because of a layover.",
        "The user says layovers are exhausting.",
    ]
    evidence = [caller.store(text, timestamp=f"2024-0{n}-01", **ids) for n, text in enumerate(texts, 1)]
    done(caller, "POST", "/consolidations", ids)
    [observation] = [one for one in caller.memories(kind="observation", **ids) if "layover" in one["text"]]
    assert marker.title() in observation["text"]
    return evidence, observation


def plant(team, marker, **ids):
    """All of it carries `ids`. Returns a key that is bound to them."""
    admin = team.key("admin")
    bound = team.key("agent", name=f"key of {marker}", **ids)
    # No worker runs here, so its deliveries stay queued.
    admin.post("/webhooks", {"url": "http://localhost:9/hook", "events": list(EventType)})
    note = {"text": f"Keeps a ferret called {marker}.", "key": f"pet-{marker}", "metadata": {marker: marker}, **ids}
    first = admin.post("/memories", note | {"reason": marker, "origin": "user"}, **once())
    bound.patch(f"/memories/{first['id']}", {"text": f"Keeps two ferrets, {marker} and Bo."}, **once())
    admin.post(f"/memories/{first['id']}/supersede", {"text": f"Gave {marker} away.", "reason": marker}, **once())
    batch = [{"text": f"Note {n} on {marker}.", **ids} for n in range(2)]
    deleted, _ = admin.post("/memories/batch", {"memories": batch}, **once())["results"]
    admin.delete(f"/memories/{deleted['id']}", reason=marker, **once())
    held = admin.store(f"Rumour about {marker}.", origin="external", expect=202, **ids)
    admin.post(f"/reviews/{held['review_id']}/reject", {"reason": marker}, **once())
    admin.post("/relations", {"subject": marker.title(), "predicate": "lives_in", "object": "Riga", **ids}, **once())
    observed(admin, marker, **ids)

    said = [f"I work at {marker.title()}.", f"My sister lives in {marker.title()}.", "Thanks."]
    messages = [{"role": "user", "content": text, "id": f"{marker}-{n}"} for n, text in enumerate(said)]
    done(bound, "POST", "/messages", {"messages": messages, "conversation_id": marker}, **once())
    done(admin, "POST", f"/conversation-compactions/{marker}", {"keep_messages": 1}, **ids)
    for text in (f"The {marker} depot shuts at 17:00.", f"The {marker} depot shuts at 19:30."):
        done(admin, "PUT", f"/documents/{marker}", {"text": text, "title": marker, **ids}, **once())
    done(admin, "POST", f"/document-proposals/{marker}", ids)

    run = {"run_id": f"run-{marker}", **ids}
    admin.post("/runs", {**run, "goal": f"Find {marker}."}, **once())
    admin.post("/record/handoffs", {"summary": marker, "completed": [marker], "remaining": [marker], "run": run})
    admin.post("/runs/finish", {**run, "episode": {"lesson": f"Ask {marker}."}}, **once())
    admin.post("/search", {"query": marker, "rerank": False, **ids})

    rows = [{"text": f"Imported {marker}.", **ids}, {"text": marker, "confidence": "high", **ids}]
    done(admin, "POST", "/imports", "\n".join(map(json.dumps, rows)).encode(), format="jsonl")
    undone = team.key("agent")
    undone.store(f"A mistake about {marker}.", **ids)
    done(admin, "POST", "/undos", {"key_id": str(undone.actor.key_id), "reason": "It was wrong."})
    done(admin, "POST", "/snapshots", {"name": "planted"})
    for export in ({}, ids, {"format": "csv"}):
        done(admin, "POST", "/exports", export)
    return bound
