"""Under steady writes, kills web, worker, broker and PostgreSQL one by one. Nothing may be lost or doubled."""

import itertools
import threading
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from random import Random
from typing import Any

import click

from tests.launcher import PATIENCE, Failed
from tests.proofs import talk
from tests.proofs.calls import NO_ANSWER, ApiConnection
from tests.proofs.installations import Installation, cluster
from tests.proofs.verdict import conclude

WORKSPACES = 4
WRITERS = 8
PAUSE_SECONDS = 0.25
VICTIMS = ("web-1", "worker-1", "broker", "database", "web-2", "worker-2", "broker", "database")


@dataclass
class Writer:
    """Writes for one user. Like any good client, it repeats a write under one idempotency key until it is answered."""

    key: str
    user_id: str
    connections: Sequence[ApiConnection]
    memories: list[str] = field(default_factory=list)
    messages: list[str] = field(default_factory=list)
    documents: dict[str, str] = field(default_factory=dict)
    operations: list[str] = field(default_factory=list)
    statuses: Counter[int] = field(default_factory=Counter)

    def write_until(self, done: threading.Event) -> None:
        rng = Random(self.user_id)
        scope = {"user_id": self.user_id}
        for number in itertools.count():
            if done.wait(rng.uniform(0, 2 * PAUSE_SECONDS)):
                return
            mark = f"{self.user_id}-{number}"
            text = talk.statement(rng, mark)
            if number % 10 == 9:
                self.operations.append(self._send(mark, "PUT", f"/v1/documents/{mark}", {"text": text, **scope})["id"])
                self.documents[mark] = text
            elif number % 2:
                # With `all_new` and no id, only the idempotency key keeps a repeat from being stored again.
                body = {"messages": [{"role": "user", "content": text}], "conversation_id": "talk", "all_new": True}
                self.operations.append(self._send(mark, "POST", "/v1/messages", body | scope)["id"])
                self.messages.append(text)
            else:
                self._send(mark, "POST", "/v1/memories", {"text": text, "namespace": "notes", **scope})
                self.memories.append(text)

    def _send(self, mark: str, method: str, path: str, body: object) -> Any:
        deadline = time.monotonic() + PATIENCE
        for attempt in itertools.count(self.statuses.total()):
            reply = self.connections[attempt % len(self.connections)].call(
                self.key, method, path, body, {"Idempotency-Key": mark}
            )
            self.statuses[reply.status] += 1
            # 409: the first try is still under way.
            if reply.ok or time.monotonic() > deadline or (reply.status not in (NO_ANSWER, 409) and reply.status < 500):
                break
            time.sleep(0.2)
        return reply.json()


@click.command(help=__doc__)
@click.option("--kills", default=20, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(kills: int, seed: int) -> None:
    with cluster() as installation:
        keys = installation.owner_keys([f"team-{number}" for number in range(WORKSPACES)])
        writers = [
            Writer(keys[number % WORKSPACES], f"user{number}", [ApiConnection(port) for port in installation.ports])
            for number in range(WRITERS)
        ]
        done = threading.Event()
        with ThreadPoolExecutor(WRITERS) as threads:
            writing = [threads.submit(writer.write_until, done) for writer in writers]
            try:
                _kill_one_by_one(installation, kills, Random(seed))
            finally:
                done.set()
            for one in writing:
                one.result()
        claims = _claims(ApiConnection(installation.ports[0]), keys, writers)
        claims["No process ended unless it was killed"] = all(
            process.running for process in installation.processes.values()
        )
    conclude(claims)


def _kill_one_by_one(installation: Installation, kills: int, rng: Random) -> None:
    for number, name in zip(range(1, kills + 1), itertools.cycle(VICTIMS)):
        time.sleep(rng.uniform(4, 8))
        click.echo(f"{number:>2}. kill -9 {name}", err=True)
        process = installation.processes[name]
        process.kill()
        time.sleep(rng.uniform(1, 3))
        process.launch()
        process.await_ready()
    time.sleep(5)


def _claims(connection: ApiConnection, keys: Sequence[str], writers: Sequence[Writer]) -> dict[str, bool]:
    started = time.monotonic()
    while any(
        one["status"] in ("pending", "running") for key in keys for one in connection.listed(key, "/v1/operations")
    ):
        if time.monotonic() > started + PATIENCE:
            raise Failed(f"Some operations had not ended after {PATIENCE} seconds.")
        time.sleep(1)
    settled = time.monotonic() - started
    ended = {one["id"]: one["status"] for key in keys for one in connection.listed(key, "/v1/operations")}
    accepted = [one for writer in writers for one in writer.operations]
    statuses = sum((writer.statuses for writer in writers), Counter[int]())
    memories = sum(len(writer.memories) for writer in writers)
    messages = sum(len(writer.messages) for writer in writers)
    documents = sum(len(writer.documents) for writer in writers)
    click.echo(f"Replies by status, where {NO_ANSWER} is none: {dict(sorted(statuses.items()))}")
    return {
        f"Each of {memories:,} memories is there once": all(_has_memories(connection, writer) for writer in writers),
        f"Each of {messages:,} messages is there once, in order": all(
            _has_messages(connection, one) for one in writers
        ),
        f"Each of {documents:,} documents is there once": all(_has_documents(connection, writer) for writer in writers),
        f"All {len(accepted):,} operations succeeded, {settled:.0f} s after the last write, and no other exists": (
            ended == dict.fromkeys(accepted, "succeeded")
        ),
        "Usage matches what was acknowledged": all(_usage_matches(connection, key, writers) for key in keys),
        "Every ledger verifies": all(connection.get(key, "/v1/ledger/verify")["intact"] for key in keys),
        "No reply was a 500": 500 not in statuses,
    }


def _has_memories(connection: ApiConnection, writer: Writer) -> bool:
    stored = list(connection.listed(writer.key, "/v1/memories", user_id=writer.user_id, namespace="notes"))
    # A repeat that got through would have merged with the first, and left a second entry.
    entries = [len(list(connection.listed(writer.key, f"/v1/memories/{one['id']}/history"))) for one in stored]
    return sorted(one["text"] for one in stored) == sorted(writer.memories) and set(entries) == {1}


def _has_messages(connection: ApiConnection, writer: Writer) -> bool:
    stored = connection.listed(writer.key, "/v1/conversations/talk", user_id=writer.user_id)
    return [one["text"] for one in stored] == writer.messages


def _has_documents(connection: ApiConnection, writer: Writer) -> bool:
    stored = {
        one["id"]: one["version"] for one in connection.listed(writer.key, "/v1/documents", user_id=writer.user_id)
    }
    return stored == dict.fromkeys(writer.documents, 1) and all(
        connection.call(writer.key, "GET", f"/v1/document-originals/{mark}?user_id={writer.user_id}").body
        == text.encode()
        for mark, text in writer.documents.items()
    )


def _usage_matches(connection: ApiConnection, key: str, writers: Sequence[Writer]) -> bool:
    meters = connection.get(key, "/v1/usage")["meters"]
    own = [writer for writer in writers if writer.key == key]
    expected = {
        "writes": sum(len(writer.memories) for writer in own),
        "extracted_messages": sum(len(writer.messages) for writer in own),
        "document_pages": sum(len(writer.documents) for writer in own),
    }
    return {meter: meters[meter] for meter in expected} == expected


if __name__ == "__main__":
    main()
