"""Joins our labels to the public sets' messages. The labels name a message by its digest, and hold none of its text."""

import gzip
import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from keepwell.language.marking.marks import Mark
from training.keep.examples import Example

LABELS = Path(__file__).with_name("public")
FILES = {"laps": "laps.jsonl.gz", "longmemeval": "longmemeval.json.gz", "tau-bench": "agent-logs.json"}
HELD_OUT = ("0", "1")
"""The eighth of the messages whose digests start so is never trained on."""


def labelled(name: str, folder: Path, *, held_out: bool) -> list[Example]:
    """Returns the labelled messages of one set that are held out, or the others. `folder` holds the set's file."""
    by_digest = {digest_of(message): message for message in messages(name, folder)}
    examples = []
    for line in (LABELS / f"{name}.tsv").read_text().splitlines():
        digest, *marks = line.split("\t")
        if digest not in by_digest:
            raise ValueError(
                f"{folder / FILES[name]} lacks the message {digest}, so it is not the file that was labelled."
            )
        if digest.startswith(HELD_OUT) == held_out:
            examples.append(replace(by_digest[digest], marks=tuple(map(_mark, marks))))
    return examples


def messages(name: str, folder: Path) -> Iterator[Example]:
    for conversation in _conversations(name, folder / FILES[name]):
        before = None
        for message in conversation:
            if message["role"] != "system" and message.get("content"):
                before = Example(message["role"], message["content"].strip(), (), before)
                yield before


def digest_of(message: Example) -> str:
    said = [message.before.text if message.before else "", message.text]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:12]


def _conversations(name: str, path: Path) -> list[list[dict[str, Any]]]:
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if name == "laps":
        return [json.loads(line)["messages"] for line in data.splitlines()]
    if name == "longmemeval":
        return [session for question in json.loads(data) for session in question["haystack_sessions"]]
    return list(json.loads(data))


def _mark(written: str) -> Mark:
    """Reads a mark such as `12 40 preference?`: its offsets in characters, its sort and its sign."""
    start, end, label = written.split()
    sort = label.rstrip("+?")
    return Mark(int(start), int(end), sort, label.removeprefix(sort))
