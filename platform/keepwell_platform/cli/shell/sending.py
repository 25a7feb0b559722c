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
# The rest of a request needs room too.
CONTENT_BYTES = limits.REQUEST_BYTES - 2**14
# Small enough for one request, and for the bar to move.
_BATCH_MESSAGES = 200
_BATCH_BYTES = 2_000_000
_NUMBERED = re.compile(r"(.*~[0-9a-f]+)-([0-9]+)")


@dataclass
class Sender:
    client: Keepwell
    scope: Scope
    report: Callable[[str, int, int | None], None]
    """Is told a stage, and how far it has come."""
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
        place = source.place(self.root)
        data = source.read(TRANSCRIPT_BYTES if may_be_chat else CONTENT_BYTES)
        if may_be_chat:
            text, encoding = decode(data, self.encoding)
            if transcript := transcripts.read(text):
                result = self._transcript(sources.id_of(place), transcript)
                return result | {"encoding": encoding, "sample": self._sample(result["ids"], transcript)}
        if must_be_chat:
            raise Invalid("It has no message with a `role` and `content`. For rows of memories, use `keepwell import`.")
        sources.require_at_most(len(data), CONTENT_BYTES)
        return self._document(place, data)

    def _document(self, place: Path, data: bytes) -> Object:
        is_text = (mimetypes.guess_type(f"file{place.suffix}")[0] or "").startswith("text/")
        format_ = self.format or ("text" if is_text and place.suffix.lower() not in BY_SUFFIX else None)
        name = sources.id_of(place)
        title = sources.title_of(place)
        fields: Object = {"title": title, "format": format_, "encoding": self.encoding, "namespace": self.namespace}
        self.report("uploading", 0, None)
        started = self.client.documents.upload(name, data, filename=Path(title).name, **{**self.scope, **fields})
        ended = self.client.operations.wait(started, timeout=self.timeout, on_progress=self._show)
        result: Object = ended.raw["result"]
        outcome = "unchanged" if result["outcome"] == "unchanged" else "replaced" if result["version"] > 1 else "added"
        ids = [str(Reference("document", name, self.scope.get("shared")))]
        return result | {"type": "document", "outcome": outcome, "ids": ids, "redactions": ended.redactions}

    def _show(self, operation: Operation) -> None:
        if told := operation.progress:
            self.report(told.stage, told.done, told.total)
        elif operation.status == "pending":
            self.report("waiting for a worker", 0, None)

    def _transcript(self, stem: str, transcript: Transcript) -> Object:
        for chat in transcript.chats:
            if chat.user_id not in (None, self.scope.get("user_id")):
                raise Invalid(f"It has messages of the user {chat.user_id!r}; name that user with --user-id.")
        chats = {f"{stem}~{sources.digest(ascii(chat.name).encode())[:10]}": chat for chat in transcript.chats}
        batches = {name: list(_batches(chat)) for name, chat in chats.items()}
        before = self._kept.get(stem, {})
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
                self.report("reading messages", min(done := done + result["stored"] + result["known"], total), total)
            names.append(result["conversation_id"])
        earlier = before.keys() - names
        for name in earlier if self.replace else ():
            self._remove(name, counts)
        changed = "replaced" if counts["removed"] else "extended" if counts["stored"] else "unchanged"
        return {
            "type": "transcript",
            "outcome": changed if before else "added",
            "ids": [str(Reference("conversation", name, self.scope.get("shared"))) for name in names],
            "earlier_conversations": 0 if self.replace else len(earlier),
            "messages": total,
            **{name: counts[name] for name in ("stored", "memories", "held")},
            "ignored_fields": sorted(transcript.ignored),
            "redactions": secrets,
        }

    def _sample(self, ids: list[str], transcript: Transcript) -> str | None:
        """It is read back from the server, which has redacted it."""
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
            yield from self._appending(_following(name), batches)

    def _replacing(self, name: str, batches: list[list[Object]], had: int, counts: Counter[str]) -> Iterator[Operation]:
        """Adds what is new. Only a conversation in which something was changed or taken out is sent afresh."""
        known = 0
        try:
            for ended in self._appending(name, batches):
                known += ended.raw["result"]["known"]
                yield ended
            if known >= had:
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
                yield self.client.operations.wait(started, timeout=self.timeout, on_progress=self._show)
            except OperationFailed as error:
                # Ingesting again would find them known, and so extract nothing.
                advice = f"Its messages are kept; POST /v1/operations/{started.id}/retry reads them again."
                raise KeepwellError(f"{error} {advice}", code="extraction_failed") from None

    def _remove(self, name: str, counts: Counter[str]) -> None:
        with suppress(NotFound):
            self.client.conversations.delete(name, namespace=self.namespace or "default", **self.scope)
        counts["removed"] += 1

    @cached_property
    def _kept(self) -> dict[str, dict[str, int]]:
        """For each file's id, its conversations in exactly this scope, and how many messages they have."""
        kept: dict[str, dict[str, int]] = {}
        for one in self.client.conversations.list(namespace=self.namespace or "default", **self.scope):
            if all(one.raw[name] == self.scope.get(name) for name in (*ID_NAMES, "shared")):
                kept.setdefault(one.id.rpartition("~")[0], {})[one.id] = one.messages
        return kept


def _latest_names(kept: Iterable[str]) -> dict[str, str]:
    """The conversations that one place in a file has held are NAME, NAME-2, NAME-3 and so on. Maps NAME to the last."""
    return {_parts(name)[0]: name for name in sorted(kept, key=_parts)}


def _following(name: str) -> str:
    first_name, number = _parts(name)
    return f"{first_name}-{number + 1}"


def _parts(name: str) -> tuple[str, int]:
    numbered = _NUMBERED.fullmatch(name)
    return (numbered[1], int(numbered[2])) if numbered else (name, 1)


def _batches(chat: Chat) -> Iterator[list[Object]]:
    batch = list[Object]()
    room = _BATCH_BYTES
    for message in chat.messages:
        if message["role"] in ("system", "developer"):
            # The server would pass over a changed prompt whose id it knows.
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
