from keepwell.operations import runner
from keepwell.writing.documents.uploads import NewDocument
from keepwell.writing.ingestion.documents import put_document
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

WHICH = {"id": HOSTILE, "user_id": HOSTILE}
ROWS = [
    Row("documents", "viewer"),
    Row("document", "viewer", sent=WHICH),
    Row("document_versions", "viewer", sent=WHICH),
    Row("document_original", "viewer", sent=WHICH),
    Row("document_upload", "viewer", ("waiting",)),
    Row("new_document", "member", sent=WHICH),
    Row("add_document", "member", sent={"id": "notes", "user_id": "u1", "text": HOSTILE}),
    Row("replace_document", "member", sent=WHICH | {"text": "New words."}),
    Row("propose_from_document", "member", sent=WHICH),
    Row("delete_document", "member", sent=WHICH, asks=True),
]


def put(team, name, text):
    new = NewDocument(user_id=HOSTILE, title=HOSTILE, text=text, metadata={HOSTILE: HOSTILE})
    return put_document(team.key().actor, name, new, None).id


def furnish(team):
    with team.inside():
        runner.attempt(put(team, HOSTILE, f"# {HOSTILE}\n\n{HOSTILE}"))
        return {"waiting": put(team, HOSTILE, "Not read yet.")}


def grow(team, _ids):
    with team.inside():
        runner.attempt(put(team, HOSTILE, "# One\n\nFirst.\n\n# Two\n\nSecond."))
        runner.attempt(put(team, "another", "More."))
        put(team, "a third", "Waiting.")
