"""Keeps a benchmark's finished steps on disk, so that a stopped run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from keepwell.core.errors import Conflict, Unavailable
from keepwell.core.shapes import JsonObject

Kind = Literal["ingest", "search", "answer", "verdict"]

_TABLES = """
CREATE TABLE IF NOT EXISTS steps (run TEXT, kind TEXT, place TEXT, result TEXT, PRIMARY KEY (run, kind, place));
CREATE TABLE IF NOT EXISTS users (id TEXT PRIMARY KEY);
"""


def fingerprint(value: object) -> str:
    def serialisable(other: object) -> object:
        return sorted(other) if isinstance(other, frozenset) else getattr(other, "__dict__", None) or str(other)

    return hashlib.sha256(json.dumps(value, sort_keys=True, default=serialisable).encode()).hexdigest()[:32]


class Journal:
    """Records one run's finished steps, and the users that any run has created in the project and not yet erased."""

    def __init__(self, database: sqlite3.Connection, run: str) -> None:
        self._database = database
        self._run = run

    def get(self, kind: Kind, step_id: str) -> JsonObject | None:
        query = "SELECT result FROM steps WHERE (run, kind, place) = (?, ?, ?)"
        row = self._database.execute(query, (self._run, kind, step_id)).fetchone()
        return json.loads(row[0]) if row else None

    def put(self, kind: Kind, step_id: str, result: JsonObject) -> None:
        self._database.execute("REPLACE INTO steps VALUES (?, ?, ?, ?)", (self._run, kind, step_id, json.dumps(result)))

    def all(self, kind: Kind) -> list[JsonObject]:
        rows = self._database.execute("SELECT result FROM steps WHERE (run, kind) = (?, ?)", (self._run, kind))
        return [json.loads(result) for (result,) in rows]

    def clear(self) -> None:
        self._database.execute("DELETE FROM steps WHERE run = ?", (self._run,))

    def users(self) -> list[str]:
        return [user_id for (user_id,) in self._database.execute("SELECT id FROM users")]

    def add_user(self, user_id: str) -> None:
        self._database.execute("INSERT INTO users VALUES (?)", (user_id,))

    def drop_user(self, user_id: str) -> None:
        self._database.execute("DELETE FROM users WHERE id = ?", (user_id,))


@contextmanager
def open_journal(folder: Path, *, project: object, run: object) -> Iterator[Journal]:
    """Opens and locks the project's journal. `project` and `run` are any values that identify them."""
    path = folder / f"{fingerprint(project)}.sqlite"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with (
            FileLock(path.with_suffix(".lock"), timeout=0),
            closing(sqlite3.connect(path, isolation_level=None)) as database,
        ):
            database.executescript(_TABLES)
            yield Journal(database, fingerprint(run))
    except Timeout:
        raise Conflict("Another benchmark is running in this project, and each would slow the other.") from None
    except sqlite3.Error as error:
        raise Unavailable(f"Progress cannot be kept in {path} ({error}). Without that file, runs start over.") from None
