"""A project that has every kind of record, the answers that it gives, and ways to move it."""

import hashlib
import io
import json
import re
import zipfile
from pathlib import Path

from django.utils import timezone

FIXTURE = Path(__file__).parents[2] / "releases/0.1.0/archive.zip"
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
ANA = {"user_id": "ana"}
RUN = {**ANA, "agent_id": "planner", "run_id": "trip"}
CHAT = [
    {"role": "system", "content": "You plan journeys."},
    {"role": "user", "content": "I adopted a beagle named Biscuit yesterday.", "id": "m1"},
    {"role": "assistant", "content": "Congratulations! Shall I book the ferry?"},
    {"role": "user", "content": f"Yes, book it. My token is {SECRET}", "id": "m3"},
    {"role": "assistant", "content": "The ferry is booked for Friday."},
]
UNNAMED = [
    {"role": "user", "content": "Which trains go from Ghent to the coast on Sundays?"},
    {"role": "assistant", "content": "There is one every hour, to Ostend."},
]
COMPLAINTS = [
    "The user hated the long layover in Frankfurt.",
    "The user missed a wedding because of a layover.",
    "The user says layovers are exhausting.",
]
RULES = [
    {"name": "edits", "match": {"namespace": ["notes"], "action": ["update"], "role": ["agent"]}, "effect": "hold"}
]


def done(operation):
    assert operation["status"] == "succeeded", operation
    return operation["result"]


def run(caller, path, body=None, method="POST"):
    return done(caller.call(method, path, body, wait=1, expect=202))


def furnish(team):
    """Returns a moment half way through its history."""
    admin = team.key("admin")
    agent = team.key()
    admin.put("/policy", {"rules": [{"name": "sure", "min_confidence": 0.1}]})
    admin.put("/policy", {"rules": RULES})
    admin.patch("/settings", {"recall_log_days": 3})
    agent.store("Lives in Oslo.", key="city", value={"zip": 150}, timestamp="2020-01-01T10:00:00+02:00", **ANA)
    note = agent.store("Takes tea without sugar.", namespace="notes", metadata={"by": "café"}, **ANA)
    gone = agent.store("Owns a red bicycle.", **ANA)
    run(agent, "/documents/ferry", {"title": "Ferry", "text": "The last ferry leaves at 18:40.", **ANA}, "PUT")
    half_way = timezone.now().isoformat()

    agent.store("Lives in Ghent.", key="city", timestamp="2023-06-01", **ANA)
    agent.delete(f"/memories/{gone['id']}")
    agent.patch(f"/memories/{note['id']}", {"text": "Takes tea with honey."}, expect=202)
    agent.store("The hotel has a pool.", origin="external", expect=202, **ANA)
    agent.post("/memories", {"procedure": {"steps": ["Pack.", "Lock up."]}, **ANA})
    agent.post("/feedback", {"memory_id": note["id"], "signal": "helpful", "reason": "She was pleased."})
    agent.store("Bo keeps bees in Tartu.", user_id="bo")
    admin.store("Refunds take two weeks.", shared="project")
    for name in ("Mira", "Dr Kovac"):
        agent.post("/relations", {"subject": name, "predicate": "likes", "object": f"{name[0]} jazz", **ANA})
    entities = {one["name"]: one["id"] for one in admin.all("/entities", **ANA)}
    admin.post(f"/entities/{entities['Mira']}/merge", {"entity_ids": [entities["Dr Kovac"]]})
    for month, text in enumerate(COMPLAINTS, 1):
        agent.store(text, timestamp=f"2024-0{month}-01", **ANA)
    agent.say(*CHAT, conversation_id="c", timestamp="2024-05-02T09:00:00-05:00", **ANA)
    agent.say(*UNNAMED, infer=False, **ANA)
    done(agent.post("/conversation-compactions/c", {"keep_messages": 1}, wait=1, **ANA))
    run(agent, "/documents/ferry", {"title": "Ferry", "text": "The last ferry leaves at 19:15.", **ANA}, "PUT")
    run(agent, "/consolidations", ANA)
    agent.post("/runs", {**RUN, "goal": "Plan the trip."})
    agent.patch("/runs/state", {**RUN, "next_step": "Find a hotel."})
    agent.post("/runs/finish", {**RUN, "episode": {"lesson": "Book early."}})
    decision = {"text": "Trips are booked by train.", "reason": "It is cheaper."}
    agent.post(
        "/record/handoffs", {"summary": "Half done.", "tasks": [{"id": "t", "goal": "Go."}], "decisions": [decision]}
    )
    return half_way


def answers(caller, half_way, **scope):
    """All that a move must keep. Ledger places and entities' ids belong to one project."""
    memories = caller.memories(status="all", **scope)
    asked = {"query": "Where does she live, and when is the ferry?", "rerank": False, **ANA}
    everything = {**asked, "include": ["memories", "messages", "documents"]}
    conversations = caller.all("/conversations", **scope)
    found = {
        "memories": memories,
        "histories": [caller.all(f"/memories/{one['id']}/history") for one in memories],
        "then": [caller.memories(**clock, **scope) for clock in ({"as_of": "2021-01-01"}, {"known_at": half_way})],
        "search": [
            [(one["type"], one["id"], one["text"], one["sources"]) for one in caller.search(**everything, **clock)]
            for clock in ({}, {"known_at": half_way}, {"as_of": "2021-01-01"})
        ],
        "context": caller.post("/context", {**everything, "conversation_id": "c"})["text"],
        "entities": sorted((one["name"], one["aliases"]) for one in caller.all("/entities", **ANA)),
        "conversations": [caller.get(f"/conversations/{one['id']}", **ANA) for one in conversations],
        "documents": [{**one, "operation_id": None} for one in caller.all("/document-versions/ferry", **ANA)],
        "original": caller.request("GET", "/document-originals/ferry", version=1, **ANA).getvalue().decode(),
        "run": [caller.get("/runs/state", **RUN), caller.all("/runs/history", **RUN)],
        "reviews": caller.all("/reviews", **scope),
    }
    if not scope:
        paths = ("/policy/versions", "/record/handoffs", "/record/tasks", "/record/decisions")
        found |= {path: caller.all(path) for path in paths} | {"settings": caller.get("/settings")}
    return _without(found, {"number", "link", "imported_by", "key_name"})


def by_lineage(found):
    """A copy in the same workspace has ids that end otherwise."""
    ends = re.sub(r"([0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[0-9a-f]{4})-[0-9a-f]{12}", r"\1", json.dumps(found))
    return json.loads(re.sub(r"[0-9a-f]{8}-[0-9a-f]{4}-5[0-9a-f-]{21}", "a chunk's id", ends))


def _without(value, names):
    if isinstance(value, dict):
        return {name: _without(member, names) for name, member in value.items() if name not in names}
    return [_without(member, names) for member in value] if isinstance(value, list | tuple) else value


def export(caller, **asked):
    return caller.request("GET", f"/exports/{run(caller, '/exports', asked)['export_id']}/file").getvalue()


def load(caller, archive):
    return run(caller, "/archives", archive)


def unpacked(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def packed(files, *, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as opened:
        for name, data in files.items():
            opened.writestr(name, data)
    return buffer.getvalue()


def rewritten(archive, old, new, *, names=None):
    """With text replaced in its parts, and checksums to match."""
    files = unpacked(archive)
    manifest = json.loads(files["manifest.json"])
    for name, summed in manifest["files"].items():
        if names is None or name in names:
            files[name] = files[name].replace(old.encode(), new.encode())
            summed["sha256"] = hashlib.sha256(files[name]).hexdigest()
    assert files != unpacked(archive)
    return packed(files | {"manifest.json": json.dumps(manifest)})
