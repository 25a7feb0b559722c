"""Sends one file to the server, as a document or as conversations."""

import json
import mimetypes
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from keepwell.client import Conflict, Keepwell, NotFound, OperationFailed
from keepwell.client.fields import Scope
from keepwell.client.replies import Operation
from keepwell.core import limits
from keepwell.core.decoding import decode, sample_of
from keepwell.core.errors import Invalid, KeepwellError, TooLarge
from keepwell.core.scope import ID_NAMES
from keepwell.writing.documents.formats.reading import BY_SUFFIX
from keepwell_platform.cli.shell import sources, transcripts
from keepwell_platform.cli.shell.references import Reference
from keepwell_platform.cli.shell.sources import Source
from keepwell_platform.cli.shell.transcripts import Chat, Object, Transcript

TRANSCRIPT_BYTES = 256 * 2**20
# This leaves room for the rest of the request.
CONTENT_BYTES = limits.REQUEST_BYTES - 2**14
# A batch is small enough for one request, and for the progress bar to move.
_BATCH_MESSAGES = 200
_BATCH_BYTES = 2_000_000
_NUMBERED = re.compile(r"(.*~[0-9a-f]+)-([0-9]+)")


@dataclass
class Sender:
    client: Keepwell
    scope: Scope
    report: Callable[[str, int, int | None], None]
    """This is called with the name of a stage, the amount done and the total."""
    timeout: float
    root: Path | None
    namespace: str | None
    format: str | None
    encoding: str | None
    infer: bool
    replace: bool

    def send(self, source: Source) -> Object:
        suffix = source.path.suffix.lower()
        must_be_chat = self.format == "transcript" or (not self.format and suffix in sources.LINES_SUFFIXES)
        may_be_chat = must_be_chat or (not self.format and suffix == ".json")
        path = source.identifying_path(self.root)
        data = source.read(TRANSCRIPT_BYTES if may_be_chat else CONTENT_BYTES)
        if may_be_chat:
            text, encoding = decode(data, self.encoding)
            if transcript := transcripts.read(text):
                result = self._transcript(sources.id_of(path), transcript)
                return result | {"encoding": encoding, "sample": self._sample(result["ids"], transcript)}
        if must_be_chat:
            raise Invalid("It has no message with a `role` and `content`. For rows of memories, use `keepwell import`.")
        sources.require_at_most(len(data), CONTENT_BYTES)
        return self._document(path, data)

    def _document(self, path: Path, data: bytes) -> Object:
        is_text = (mimetypes.guess_type(f"file{path.suffix}")[0] or "").startswith("text/")
        format_ = self.format or ("text" if is_text and path.suffix.lower() not in BY_SUFFIX else None)
        name = sources.id_of(path)
        title = sources.title_of(path)
        fields: Object = {"title": title, "format": format_, "encoding": self.encoding, "namespace": self.namespace}
        self.report("uploading", 0, None)
        started = self.client.documents.upload(name, data, filename=Path(title).name, **{**self.scope, **fields})
        ended = self.client.operations.wait(started, timeout=self.timeout, on_progress=self._report_progress)
        result: Object = ended.raw["result"]
        if result["outcome"] == "unchanged":
            outcome = "unchanged"
        elif result["version"] > 1:
            outcome = "replaced"
        else:
            outcome = "added"
        ids = [str(Reference("document", name, self.scope.get("shared")))]
        return result | {"type": "document", "outcome": outcome, "ids": ids, "redactions": ended.redactions}

    def _report_progress(self, operation: Operation) -> None:
        if progress := operation.progress:
            self.report(progress.stage, progress.done, progress.total)
        elif operation.status == "pending":
            self.report("waiting for a worker", 0, None)

    def _transcript(self, stem: str, transcript: Transcript) -> Object:
        for chat in transcript.chats:
            if chat.user_id not in (None, self.scope.get("user_id")):
                raise Invalid(f"It has messages of the user {chat.user_id!r}; name that user with --user-id.")
        chats = {f"{stem}~{sources.digest(ascii(chat.name).encode())[:10]}": chat for chat in transcript.chats}
        batches = {name: list(_batches(chat)) for name, chat in chats.items()}
        before = self._stored_conversations.get(stem, {})
        counts = Counter[str]()
        secrets = Counter[str]()
        total = sum(len(chat.messages) for chat in chats.values())
        done = 0
        names = []
        latest = _latest_names(before)
        for name in chats:
            if self.replace:
                operations = self._replacing(name, batches[name], before.get(name, 0), counts)
            else:
                operations = self._continuing(latest.get(name, name), batches[name])
            for ended in operations:
                result = ended.raw["result"]
                counts.update(stored=result["stored"], memories=len(result.get("added", [])))
                counts.update(held=len(result.get("held", [])))
                secrets.update(ended.redactions)
                done += result["stored"] + result["known"]
                self.report("reading messages", min(done, total), total)
            names.append(result["conversation_id"])
        earlier = before.keys() - names
        if self.replace:
            for name in earlier:
                self._remove(name, counts)
        return {
            "type": "transcript",
            "outcome": _change(counts) if before else "added",
            "ids": [str(Reference("conversation", name, self.scope.get("shared"))) for name in names],
            "earlier_conversations": 0 if self.replace else len(earlier),
            "messages": total,
            **{name: counts[name] for name in ("stored", "memories", "held")},
            "ignored_fields": sorted(transcript.ignored),
            "redactions": secrets,
        }

    def _sample(self, ids: list[str], transcript: Transcript) -> str | None:
        """Returns some non-ASCII text, to show how it was decoded. It comes from the server, which has redacted it."""
        for id_, chat in zip(ids, transcript.chats, strict=True):
            if any(not str(message.get("content")).isascii() for message in chat.messages):
                name = Reference.parse(id_).id
                with suppress(NotFound):  # the project may keep no transcripts
                    stored = self.client.messages.list(name, namespace=self.namespace or "default", **self.scope)
                    if sample := next(filter(None, (sample_of(one.text) for one in stored)), None):
                        return sample
        return None

    def _continuing(self, name: str, batches: list[list[Object]]) -> Iterator[Operation]:
        """Adds what is new. A file that contradicts the conversation, as a rotated log does, starts the next one."""
        try:
            yield from self._appending(name, batches)
        except Conflict as conflict:
            if conflict.code != "message_id_taken":
                raise
            yield from self._appending(_next_name(name), batches)

    def _replacing(
        self, name: str, batches: list[list[Object]], stored_before: int, counts: Counter[str]
    ) -> Iterator[Operation]:
        """Adds what is new. Only a conversation in which something was changed or taken out is sent afresh."""
        known = 0
        try:
            for ended in self._appending(name, batches):
                known += ended.raw["result"]["known"]
                yield ended
            if known >= stored_before:
                return
        except Conflict as conflict:
            if conflict.code != "message_id_taken":
                raise
        self._remove(name, counts)
        yield from self._appending(name, batches)

    def _appending(self, name: str, batches: list[list[Object]]) -> Iterator[Operation]:
        fields: Object = {"conversation_id": name, "namespace": self.namespace, "infer": self.infer}
        for batch in batches:
            started = self.client.messages.add(batch, all_new=True, **{**self.scope, **fields})
            try:
                yield self.client.operations.wait(started, timeout=self.timeout, on_progress=self._report_progress)
            except OperationFailed as error:
                # Ingesting again would find them known, and so extract nothing.
                advice = f"Its messages are kept; POST /v1/operations/{started.id}/retry reads them again."
                raise KeepwellError(f"{error} {advice}", code="extraction_failed") from None

    def _remove(self, name: str, counts: Counter[str]) -> None:
        with suppress(NotFound):
            self.client.conversations.delete(name, namespace=self.namespace or "default", **self.scope)
        counts["removed"] += 1

    @cached_property
    def _stored_conversations(self) -> dict[str, dict[str, int]]:
        """Maps each file's id to its stored conversations in exactly this scope, with their numbers of messages."""
        stored: dict[str, dict[str, int]] = {}
        for one in self.client.conversations.list(namespace=self.namespace or "default", **self.scope):
            if all(one.raw[name] == self.scope.get(name) for name in (*ID_NAMES, "shared")):
                stored.setdefault(one.id.rpartition("~")[0], {})[one.id] = one.messages
        return stored


def _change(counts: Counter[str]) -> str:
    """Returns what became of a transcript that had been ingested before."""
    if counts["removed"]:
        return "replaced"
    return "extended" if counts["stored"] else "unchanged"


def _latest_names(stored: Iterable[str]) -> dict[str, str]:
    """Maps NAME to the last of NAME, NAME-2, NAME-3 and so on: the conversations that one part of a file has held."""
    return {_split_name(name)[0]: name for name in sorted(stored, key=_split_name)}


def _next_name(name: str) -> str:
    first_name, number = _split_name(name)
    return f"{first_name}-{number + 1}"


def _split_name(name: str) -> tuple[str, int]:
    numbered = _NUMBERED.fullmatch(name)
    return (numbered[1], int(numbered[2])) if numbered else (name, 1)


def _batches(chat: Chat) -> Iterator[list[Object]]:
    batch = list[Object]()
    room = _BATCH_BYTES
    for message in chat.messages:
        if message["role"] in ("system", "developer"):
            # The server would skip a changed prompt whose id it knows.
            message = message | {"id": sources.digest(ascii([message["id"], message.get("content")]).encode())}
        try:
            size = len(json.dumps(message, allow_nan=False))
        except ValueError:
            raise Invalid(f"Message {message['id']} holds NaN or Infinity, which JSON does not have.") from None
        if size > CONTENT_BYTES:
            raise TooLarge(f"Message {message['id']} has {size:,} bytes; the limit is {CONTENT_BYTES:,}.")
        if batch and (size > room or len(batch) == _BATCH_MESSAGES):
            yield batch
            batch = []
            room = _BATCH_BYTES
        batch.append(message)
        room -= size
    yield batch
