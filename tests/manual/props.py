"""What an example takes for granted that its reader has: a file, an id, a receiver."""

from pathlib import Path
from uuid import UUID, uuid4

from keepwell.interfaces.webhooks import sending
from tests.manual.pages import example
from tests.writing.documents.files import pdf

PROPS = {}


def before(*names):
    return lambda prepare: PROPS.update(dict.fromkeys(names, prepare))


@before("keepwell keys revoke")
def a_key_to_revoke(reader, request):
    reader.stand_ins["kw_1a2b3c4d"] = reader.admin.post("/keys", {})["prefix"]


@before("keepwell undo")
def a_leaked_key(reader, request):
    leaked = reader.team.key("agent")
    leaked.store("Lives on the moon.")
    reader.stand_ins["7d2f4c1e-5b0a-4c53-9f3e-2a6b8c9d0e1f"] = str(leaked.actor.key_id)


@before("keepwell accounts add")
def a_new_address(reader, request):
    reader.stand_ins["ada@example.com"] = f"{uuid4().hex}@example.com"


@before("erasure: curl", "keepwell export all.zip")
def a_user(reader, request):
    reader.admin.store("Likes tea.", user_id="ana")


@before("keepwell erasures verify")
def the_public_key(reader, request):
    reader.stand_ins["3d40..."] = reader.admin.get("/erasures/public-key")["public_key"]


@before("documents: curl -X PUT", "python: operation =", "keepwell ingest")
def documents(reader, request):
    Path("crane.pdf").write_bytes(pdf("The crane lifts twelve tonnes."))
    Path("handbook.pdf").write_bytes(pdf("Invoices are paid within thirty days."))
    Path("notes").mkdir()
    Path("notes/monday.md").write_text("The audit begins in May.")
    Path("chat.jsonl").write_text(example("shell", '{"role"'))


@before("importing: curl")
def rows(reader, request):
    Path("memories.csv").write_text("text,user_id\nPlays chess.,ben\n")
    Path("notes.csv").write_text("Note,Date\nLikes tea.,2025-01-10\n")


@before("keepwell policy try", "keepwell eval run")
def yaml_files(reader, request):
    Path("rules.yaml").write_text(example("policy", "rules:"))
    Path("suite.yaml").write_text(example("evaluation", "cases:"))


@before("mem0: import os")
def a_quiet_mem0(reader, request):
    request.getfixturevalue("sdk")


@before("mem0: import json")
def an_old_server(reader, request):
    reader.names["old"] = reader.names["client"]


@before("webhooks: curl")
def a_receiver(reader, request):
    request.getfixturevalue("settings").WEBHOOK_ALLOW_PRIVATE_URLS = True
    reader.receiver = request.getfixturevalue("new_receiver")()
    reader.stand_ins["https://example.com/hooks/keepwell"] = reader.receiver.url


@before("from standardwebhooks")
def a_delivery(reader, request):
    reader.names |= {"secret": reader.replies[0]["secret"], "request": delivered(reader, "Likes tea.")}


def delivered(reader, text):
    """The request that tells the page's endpoint of a new memory."""
    reader.admin.store(text, user_id="ana")
    sending.send_due(reader.team.project.workspace_id, UUID(reader.replies[0]["id"]))
    return reader.receiver.requests[-1]
