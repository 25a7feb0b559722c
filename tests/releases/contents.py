"""What an installation served when it was frozen, and whether it still does."""

import hashlib
from pathlib import Path

from packaging.version import Version

from keepwell.lifecycle.backup.layout import LEFT_OUT
from tests.installations import row_counts

RELEASES = sorted(
    (file.parent for file in Path(__file__).parent.glob("*/backup.zip")), key=lambda one: Version(one.name)
)
MEMORIES = "/memories?status=all&limit=200"

# None of these depends on the day on which it is read.
_LISTS = [
    *(MEMORIES, "/memories?user_id=ana&as_of=2021-01-01", "/entities?user_id=ana", "/relations?user_id=ana"),
    *("/conversations?user_id=ana", "/documents", "/document-versions/ferry?user_id=ana", "/feedback", "/reviews"),
    *("/policy/versions", "/policy/decisions", "/record/handoffs", "/record/tasks", "/record/decisions"),
    *("/runs/history?user_id=ana&agent_id=planner&run_id=trip", "/snapshots", "/erasures", "/webhooks", "/members"),
]
_SINGLES = ["/settings", "/llm", "/erasures/public-key", "/ledger/verify", "/document-texts/ferry?user_id=ana"]
_FILES = [f"/document-originals/ferry?user_id=ana&version={number}" for number in (1, 2)]


def record(owner):
    replies = {path: read(owner, path) for path in (*_LISTS, *_SINGLES)}
    assert not (empty := [path for path in _LISTS if not replies[path]["results"]]), f"These list nothing: {empty}"
    histories = [f"/memories/{one['id']}/history" for one in replies[MEMORIES]["results"]]
    conversations = replies["/conversations?user_id=ana"]["results"]
    transcripts = [f"/conversations/{one['id']}?user_id=ana" for one in conversations]
    return {
        "key": owner.secret,
        "replies": replies | {path: read(owner, path) for path in (*histories, *transcripts)},
        "files": {path: digest(owner, path) for path in _FILES},
    }


def read(caller, path):
    """A cursor is opaque, and may change."""
    return {name: member for name, member in caller.get(path).items() if name != "next_cursor"}


def digest(caller, path):
    response = caller.request("GET", path)
    assert response.status_code == 200
    return hashlib.sha256(response.getvalue()).hexdigest()


def as_far_as(frozen, served):
    """What is served, without the fields that later releases added."""
    if isinstance(frozen, dict) and isinstance(served, dict):
        return {name: as_far_as(frozen[name], one) for name, one in served.items() if name in frozen}
    if isinstance(frozen, list) and isinstance(served, list) and len(frozen) == len(served):
        return list(map(as_far_as, frozen, served))
    return served


def empty_tables():
    """Those that have a row in no workspace."""
    counts = row_counts()
    return {table for _, table in counts} - {table for (_, table), count in counts.items() if count} - LEFT_OUT
