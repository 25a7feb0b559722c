"""One input past each stated limit."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from uuid import uuid4

from keepwell.core import limits
from keepwell.lifecycle.importing.records import ROW_CHARACTERS
from keepwell.writing.documents.formats import base

_MIB = 2**20
_USER = {"user_id": "ana"}
_FORM = {"Content-Type": "application/x-www-form-urlencoded", "Cookie": f"keepwell_csrf={'a' * 32}"}
_MCP = {"Accept": "application/json, text/event-stream"}
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


@dataclass(frozen=True)
class Excess:
    name: str
    limit: str | int
    """Its name in `limits`, or else its number. The refusal must quote the number; for 0, the position of a member."""
    where: str
    body: Mapping[str, object] | bytes | Iterable[bytes] = b""
    """Pieces are sent in chunks, with no Content-Length."""
    headers: Mapping[str, str] = field(default_factory=dict)


def excesses() -> Iterator[Excess]:
    yield from _bodies()
    yield from _memories()
    yield from _messages()
    yield from _searches()
    yield from _the_rest()
    yield from _files()


def _bodies() -> Iterator[Excess]:
    for where, headers in {"POST /v1/memories": {}, "POST /mem0/v3/memories/add/": {}, "POST /mcp": _MCP}.items():
        door = where.split("/")[1]
        yield Excess(f"{door}: body", "REQUEST_BYTES", where, b" " * (limits.REQUEST_BYTES + 1), headers)
        yield Excess(f"{door}: 512 MiB, no length", "REQUEST_BYTES", where, repeat(b" " * _MIB, 512), headers)
        yield Excess(f"{door}: 400,000 of [", "JSON_DEPTH", where, b"[" * 400_000, headers)
        yield Excess(f"{door}: 16 MiB of {{}},", "JSON_VALUES", where, _filled_with(b"{},"), headers)
    where = "POST /v1/memories"
    yield Excess("16 MiB of [],", "JSON_VALUES", where, _filled_with(b"[],"))
    yield Excess("16 MiB of deep lists", "JSON_VALUES", where, _filled_with(b"[" * 30 + b"]" * 30 + b","))
    yield Excess("16 MiB of 0.5,", "JSON_VALUES", where, _filled_with(b"0.5,"))
    yield Excess('16 MiB of "ab",', "JSON_VALUES", where, _filled_with(b'"ab",'))
    yield Excess("nesting", "JSON_DEPTH", where, b"[" * (limits.JSON_DEPTH + 1) + b"]" * (limits.JSON_DEPTH + 1))
    yield Excess("form", "FORM_BYTES", "POST /accounts/login/", b"a" * (limits.FORM_BYTES + 1), _FORM)
    yield Excess("form's fields", "FORM_FIELDS", "POST /accounts/login/", b"a=&" * (limits.FORM_BYTES // 3), _FORM)


def _memories() -> Iterator[Excess]:
    def memory(name: str, limit: str | int, **fields: object) -> Excess:
        return Excess(name, limit, "POST /v1/memories", {"text": "Keeps bees.", **_USER, **fields})

    yield memory("id", "ID_CHARACTERS", user_id=_past(limits.ID_CHARACTERS))
    yield memory("text", "MEMORY_CHARACTERS", text=_past(limits.MEMORY_CHARACTERS))
    yield memory("text of 15 MiB", "MEMORY_CHARACTERS", text="a " * (15 * _MIB // 2))
    yield memory("reason", "REASON_CHARACTERS", reason=_past(limits.REASON_CHARACTERS))
    yield memory("metadata", "METADATA_BYTES", metadata={"a": _past(limits.METADATA_BYTES)})
    yield memory("value of 400,000 numbers", "METADATA_BYTES", value=[0] * 400_000)
    relation = {"subject": "Ana", "predicate": "owns", "object": "hive"}
    yield memory("relations", "RELATIONS", relations=[relation] * (limits.RELATIONS + 1))
    yield memory("100,000 relations", "RELATIONS", relations=[relation] * 100_000)
    yield memory("400,000 unknown fields", "JSON_MEMBERS", **{f"a{number}": 0 for number in range(400_000)})
    yield memory("400,000 bad relations", 0, relations=[{}] * 400_000)
    yield Excess("batch", "BATCH", "POST /v1/memories/batch", {"memories": [{"text": "a"}] * (limits.BATCH + 1)})
    yield Excess("batch of 400,000", "BATCH", "POST /v1/memories/batch", {"memories": [{}] * 400_000})
    removals = [{"memory_id": str(uuid4())}] * (limits.MEM0_BATCH + 1)
    yield Excess("mem0: batch", "MEM0_BATCH", "DELETE /mem0/v1/batch/", {"memories": removals})


def _messages() -> Iterator[Excess]:
    def messages(name: str, limit: str, *said: str) -> Excess:
        body = {"messages": [{"role": "user", "content": text} for text in said], **_USER}
        return Excess(name, limit, "POST /v1/messages", body)

    yield messages("messages", "MESSAGES", *["a"] * (limits.MESSAGES + 1))
    parts = {"messages": [{"role": "user", "content": [1] * 400_000}], **_USER}
    yield Excess("400,000 bad parts of a message", 0, "POST /v1/messages", parts)
    yield messages("message", "MESSAGE_CHARACTERS", _past(limits.MESSAGE_CHARACTERS))
    whole = ["a" * limits.MESSAGE_CHARACTERS] * (limits.CONVERSATION_CHARACTERS // limits.MESSAGE_CHARACTERS)
    yield messages("conversation", "CONVERSATION_CHARACTERS", *whole, "a")
    yield messages("secrets' labels", "SECRET_LABELS", *["password: ?\n" * (limits.SECRET_LABELS // 2 + 1)] * 2)


def _searches() -> Iterator[Excess]:
    def search(name: str, limit: str, /, where: str = "POST /v1/search", **fields: object) -> Excess:
        return Excess(name, limit, where, {"query": "bees", **_USER, **fields})

    yield search("query", "QUERY_CHARACTERS", query=_past(limits.QUERY_CHARACTERS))
    yield search("results", "PAGE", limit=limits.PAGE + 1)
    conditions = [{"kind": {"eq": "semantic"}}] * (limits.FILTER_CONDITIONS + 1)
    yield search("filter", "FILTER_CONDITIONS", filters={"or": conditions})
    yield search("filter of 200,000", "FILTER_CONDITIONS", filters={"or": [{"kind": "a"}] * 200_000})
    yield search("filter's list", "FILTER_VALUES", filters={"kind": {"in": ["a"] * (limits.FILTER_VALUES + 1)}})
    yield search("context", "CONTEXT_TOKENS", "POST /v1/context", max_tokens=limits.CONTEXT_TOKENS + 1)
    asked = {"query": "bees", "filters": _USER, "top_k": limits.MEM0_RESULTS + 1}
    yield Excess("mem0: results", "MEM0_RESULTS", "POST /mem0/v3/memories/search/", asked)
    yield Excess("wait", "WAIT_SECONDS", f"GET /v1/operations/{uuid4()}?wait={limits.WAIT_SECONDS + 1}")


def _the_rest() -> Iterator[Excess]:
    def run(name: str, limit: str, **fields: object) -> Excess:
        return Excess(name, limit, "POST /v1/runs", {"run_id": "r1", "goal": "Count.", **_USER, **fields})

    yield run("step", "STEP_CHARACTERS", next_step=_past(limits.STEP_CHARACTERS))
    yield run("steps", "STEPS", completed=["a"] * (limits.STEPS + 1))
    yield run("working state", "STATE_BYTES", completed=[f"{n} {'a ' * 900}" for n in range(limits.STEPS)])
    yield run("links", "LINKS", task_ids=["a"] * (limits.LINKS + 1))
    rules = [{"name": f"rule {number}", "effect": "hold"} for number in range(limits.RULES + 1)]
    yield Excess("rules", "RULES", "PUT /v1/policy", {"rules": rules})
    life = {**_USER, "expires_in": limits.SHORT_LIFE_SECONDS + 1}
    yield Excess("key's life", "SHORT_LIFE_SECONDS", "POST /v1/keys/short-lived", life)
    overlap = {"overlap_seconds": limits.OVERLAP_SECONDS + 1}
    yield Excess("key's overlap", "OVERLAP_SECONDS", f"POST /v1/keys/{uuid4()}/rotate", overlap)


def _files() -> Iterator[Excess]:
    stated = {"Content-Length": str(limits.TRANSFER_BYTES + 1)}
    yield Excess("archive, by its length", "TRANSFER_BYTES", "POST /v1/archives", b"PK", stated)
    yield Excess("import, by its length", "TRANSFER_BYTES", "POST /v1/imports", b"text", stated)
    bomb = _zipped("manifest.json", b" " * _MIB, 512)
    yield Excess("archive that unpacks to 512 MiB", 250 * len(bomb), "POST /v1/archives", bomb)
    where = "PUT /v1/documents/large?wait=120"
    yield Excess("document's text", base.CHARACTERS, where, {"text": _past(base.CHARACTERS), **_USER})
    yield _upload("text file", base.CHARACTERS, "a.txt", b"bees " * (3 * _MIB))
    docx = _zipped("word/document.xml", b"<w:p/>" * (_MIB // 6), 512, f'<w:document xmlns:w="{_WORD}">'.encode())
    yield _upload("DOCX that unpacks to 512 MiB", base.UNPACKED_BYTES, "a.docx", docx)
    yield _upload("PDF's pages", base.PAGES, "a.pdf", _blank_pdf(base.PAGES + 1))
    where = "POST /v1/imports?user_id=ana&wait=120"
    yield Excess("CSV row of 64 MiB", ROW_CHARACTERS, where, b"text\n" + b"a" * 64 * _MIB)
    yield Excess("JSON row of 64 MiB", ROW_CHARACTERS, where, json.dumps({"text": "a" * 64 * _MIB}).encode())


def _past(characters: int) -> str:
    return "a" * (characters + 1)


def _filled_with(member: bytes) -> bytes:
    return b"[" + member * (limits.REQUEST_BYTES // len(member) - 2) + b"0]"


def _zipped(name: str, piece: bytes, times: int, start: bytes = b"") -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as packed, packed.open(name, "w") as member:
        member.writelines([start, *repeat(piece, times)])
    return file.getvalue()


def _blank_pdf(pages: int) -> bytes:
    tree = f"<</Type/Pages/Count {pages}/Kids[{'3 0 R ' * pages}]>>"
    parts = ["<</Type/Catalog/Pages 2 0 R>>", tree, "<</Type/Page/Parent 2 0 R/MediaBox[0 0 9 9]>>"]
    objects = "".join(f"{number} 0 obj{part}endobj\n" for number, part in enumerate(parts, 1))
    return f"%PDF-1.4\n{objects}trailer<</Root 1 0 R>>\n%%EOF".encode()


def _upload(name: str, limit: int, filename: str, data: bytes) -> Excess:
    mark = uuid4().hex
    head = f"--{mark}\r\nContent-Disposition: form-data; name="
    start = f'{head}"user_id"\r\n\r\nana\r\n{head}"file"; filename="{filename}"\r\n\r\n'
    form = start.encode() + data + f"\r\n--{mark}--\r\n".encode()
    headers = f"multipart/form-data; boundary={mark}"
    return Excess(name, limit, f"PUT /v1/documents/{filename}?wait=120", form, {"Content-Type": headers})
