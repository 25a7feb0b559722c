import json
from io import BytesIO

from keepwell.operations import runner
from keepwell.writing.conversations.models import Conversation
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

THEM = {"user_id": HOSTILE}
ROWS = [
    Row("people", "viewer", sent={"q": HOSTILE}),
    *(
        Row(f"person{tab}", "viewer", sent=THEM)
        for tab in ("", "_timeline", "_memories", "_conversations", "_documents")
    ),
    Row("person_conversation", "viewer", ("conversation",)),
    Row("person_privacy", "admin", sent=THEM),
    Row("export_person", "admin", sent=THEM | {"format": "csv"}),
    Row("erase_person", "admin", sent=THEM, asks=True),
    Row("erasures", "admin", sent=THEM),
    Row("erasure", "admin", ("erasure",)),
    Row("download_receipt", "admin", ("erasure",)),
    Row("check_receipt", "admin", sent=lambda ids: {"receipt": BytesIO(ids["receipt"])}),
]


def furnish(team):
    admin = team.key("admin")
    erasure = _finished(team, admin.post("/erasures", THEM))
    _add(team, admin, HOSTILE)
    with team.inside():
        conversation = Conversation.objects.get(realm_id=team.project.id).id
    receipt = json.dumps(admin.get(f"/erasures/{erasure}")["receipt"]).encode()
    return {"conversation": conversation, "erasure": erasure, "receipt": receipt}


def grow(team, _ids):
    admin = team.key("admin")
    _add(team, admin, "more")
    admin.store("Takes tea.", user_id=HOSTILE + "2")
    admin.post("/erasures", THEM)


def _add(team, admin, name):
    relation = {"subject": "user", "predicate": "likes", "object": name}
    admin.store(f"Likes {name}", relations=[relation], **THEM)
    call = {"id": "c", "function": {"name": name, "arguments": name}}
    messages = [
        {"role": "user", "content": name},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": name},
    ]
    admin.post("/messages", {"messages": messages, "conversation_id": name, **THEM})
    _finished(team, admin.put(f"/documents/d{len(name)}", {"text": "Notes.", "title": name, **THEM}))


def _finished(team, operation):
    with team.inside():
        runner.carry_out(runner.claim(operation["id"]))
    return operation["id"]
