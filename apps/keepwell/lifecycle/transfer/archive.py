"""Writes and reads the ZIP file that holds an archive's parts. Nothing is ever unpacked to a path."""

import hashlib
import io
import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any, Literal, cast
from uuid import UUID

from pydantic_core import to_json

from keepwell.core import limits
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject, Name, Scoped, Shape, parse
from keepwell.core.storable import require_few_values, require_storable
from keepwell.lifecycle.transfer.records import DOCUMENTS, PARTS, DocumentRecord, Part, Past, R, Record

FORMAT = 1
MANIFEST = "manifest.json"
UNPACKED_BYTES = 100 * 1024**3
# Archives are written at deflate's level 1, which packs nothing tighter than 230 to 1.
MOST_PACKING = 250
# A ZIP file's list of members is the one thing that is held whole in memory. This is room for 350,000 originals.
DIRECTORY_BYTES = 40 * 2**20
# All that zipfile raises for a file that is damaged, encrypted or of a kind that it does not know.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, OverflowError, RuntimeError)
_MANIFEST_BYTES = 2**16
_ORIGINALS = "originals/"


class Unreadable(Invalid):
    code = "unreadable_archive"


class Summed(Shape):
    """The number of records in one of the archive's files, and its checksum."""

    records: int
    sha256: str


class Source(Shape):
    id: UUID
    name: Name


class Manifest(Shape):
    keepwell_archive: Literal[1]
    taken_at: Past
    project: Source
    only: Scoped | None = None
    """The ids that every record carries, unless the archive is of a whole project."""
    files: dict[str, Summed]

    @property
    def counts(self) -> dict[str, int]:
        return {part.name: self.files[part.filename].records for part in PARTS}


def is_archive(file: IO[bytes]) -> bool:
    """Returns whether the file begins as a ZIP file does, so that a truncated archive is not taken for rows."""
    start = file.read(4)
    file.seek(0)
    return start == b"PK\x03\x04"


def line_of(record: JsonObject) -> bytes:
    return to_json({name: value for name, value in record.items() if value is not None}) + b"\n"


class Writer(zipfile.ZipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)
        self._checksums: dict[str, Summed] = {}

    def add(self, part: Part[Any], lines: Iterable[bytes]) -> None:
        digest = hashlib.sha256()
        count = 0
        with self.open(part.filename, "w", force_zip64=True) as member:
            for line in lines:
                member.write(line)
                digest.update(line)
                count += 1
        self._checksums[part.filename] = Summed(records=count, sha256=digest.hexdigest())

    def add_original(self, version_id: UUID, file: IO[bytes]) -> None:
        with self.open(f"{_ORIGINALS}{version_id}", "w") as member:
            shutil.copyfileobj(file, member)

    def finish(self, about: JsonObject) -> Manifest:
        manifest = Manifest.model_validate(about | {"keepwell_archive": FORMAT, "files": self._checksums})
        self.writestr(MANIFEST, manifest.model_dump_json(indent=2, exclude_none=True) + "\n")
        return manifest


class _BoundedFile:
    """Refuses a very large read, since `zipfile` reads the list of members at once, however long it claims to be."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int = -1) -> bytes:
        if size > DIRECTORY_BYTES:
            raise Unreadable(f"The archive's list of files exceeds {DIRECTORY_BYTES:,} bytes.", code="too_large")
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


class Reader:
    """Reads an archive. Opening one checks its manifest and its sizes, and `check` reads everything."""

    def __init__(self, file: IO[bytes]) -> None:
        size = file.seek(0, io.SEEK_END)
        with _refusing_damage("The file is not an archive, or is cut short"):
            self._zip = zipfile.ZipFile(cast(IO[bytes], _BoundedFile(file)))
        members = self._zip.infolist()
        if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
            raise Unreadable("The archive's files must be stored or deflated.")
        if any(not 0 <= one.header_offset < size for one in members):
            raise Unreadable("The archive is damaged: its list of files points outside it.")
        unpacked = sum(one.file_size for one in members)
        most = min(UNPACKED_BYTES, MOST_PACKING * size)
        if unpacked > most:
            raise Unreadable(f"The archive unpacks to {unpacked:,} bytes; its limit is {most:,}.", code="too_large")
        self.manifest = self._manifest()
        names = [one.filename for one in members if not one.filename.endswith("/")]
        expected = {part.filename for part in PARTS}
        if missing := expected - (self.manifest.files.keys() & names):
            raise Unreadable(f"The archive or its manifest lacks {min(missing)}.")
        if len(names) != len(expected) + 1 + self.manifest.counts[DOCUMENTS.name]:
            raise Unreadable("The archive does not hold exactly the files that its manifest counts.")

    def _lines(self, part: Part[Any]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        count = 0
        with _refusing_damage(f"{part.filename} is damaged"), self._zip.open(part.filename) as member:
            buffered = io.BufferedReader(cast(io.RawIOBase, member))
            while line := buffered.readline(part.line_bytes + 1):
                count += 1
                if len(line) > part.line_bytes:
                    raise Unreadable(f"{part.filename}, line {count}: is longer than {part.line_bytes:,} bytes.")
                digest.update(line)
                yield line
        if Summed(records=count, sha256=digest.hexdigest()) != self.manifest.files[part.filename]:
            raise Unreadable(f"{part.filename} does not match the manifest: it was altered or cut short.")

    def read(self, part: Part[R], *, skip: int = 0) -> Iterator[tuple[bytes, R]]:
        for number, line in islice(enumerate(self._lines(part), 1), skip, None):
            try:
                yield line, parse(part.shape, _json_object(line))
            except Invalid as error:
                raise Unreadable(f"{part.filename}, line {number}: {error.detail}") from None

    def records(self, part: Part[R]) -> Iterator[R]:
        return (record for _, record in self.read(part))

    def original(self, document: DocumentRecord) -> bytes:
        name = f"{_ORIGINALS}{document.version_id}"
        with _refusing_damage(f"{name} is missing or damaged"), self._zip.open(name) as member:
            data = member.read(document.size + 1)
        if hashlib.sha256(data).hexdigest() != document.sha256 or len(data) != document.size:
            raise Unreadable(f"{name} does not match its checksum: it was altered or cut short.")
        return data

    def check(self, each: Callable[[Record], None]) -> None:
        versions = set()
        for part in PARTS:
            for record in self.records(part):
                each(record)
                if isinstance(record, DocumentRecord):
                    if record.version_id in versions:
                        raise Unreadable(f"{part.filename} gives the version {record.version_id} twice.")
                    versions.add(record.version_id)
                    self.original(record)

    def _manifest(self) -> Manifest:
        problem = f"The ZIP file has no readable {MANIFEST}. If it is a spreadsheet, save it as CSV"
        with _refusing_damage(problem), self._zip.open(MANIFEST) as member:
            text = member.read(_MANIFEST_BYTES)
        try:
            given = _json_object(text)
            found = given.get("keepwell_archive")
            if not (isinstance(found, int) and found > FORMAT):
                return parse(Manifest, given)
        except Invalid as error:
            raise Unreadable(f"{MANIFEST}: {error.detail}") from None
        raise Unreadable(
            f"This archive has format {found}, and this release reads formats up to {FORMAT}. Upgrade Keepwell.",
            code="newer_format",
        )


def _json_object(text: bytes) -> JsonObject:
    require_few_values(text, field="the record", most=2 * limits.JSON_VALUES)
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise Invalid("is not valid JSON") from None
    if not isinstance(value, dict):
        raise Invalid("is not a JSON object")
    # Each member is checked alone, since a record nests what a caller sent one level deeper than the request did.
    for name, member in value.items():
        require_storable(name)
        require_storable(member)
    return value


@contextmanager
def _refusing_damage(problem: str) -> Iterator[None]:
    """Raises `Unreadable` with this problem if the block fails on a damaged ZIP file."""
    try:
        yield
    except ZIP_ERRORS:
        raise Unreadable(f"{problem}.") from None
