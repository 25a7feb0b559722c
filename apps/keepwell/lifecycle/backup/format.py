"""Writes and reads a backup: a ZIP file of rows and files. It holds no SQL, and nothing is unpacked by its own name."""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Annotated, Literal, cast
from uuid import UUID

from django.utils.crypto import salted_hmac
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, ValidationError

from keepwell.core.errors import Invalid
from keepwell.lifecycle.transfer.archive import MOST_PACKING, ZIP_ERRORS
from keepwell.workspaces.tenants.context import schema_of

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret_key"
MANIFEST_BYTES = 2**28  # room for a million files
BLOCK_BYTES = 2**18
_SECRET_KEY_BYTES = 2**12

Identifier = Annotated[str, Field(pattern=r"^[a-z_][a-z0-9_]{0,62}$")]
_PART = r"[0-9a-z][0-9a-z.-]{0,99}"
StoredPath = Annotated[str, Field(pattern=rf"^(erasures|[0-9a-f-]{{36}})(/{_PART}){{1,4}}$")]
Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Unreadable(Invalid):
    code = "unreadable_backup"


class _Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Table(_Entry):
    columns: list[Identifier]
    rows: int
    sha256: Digest


class Schema(_Entry):
    migrations: list[tuple[Identifier, Annotated[str, Field(pattern=r"^\w+$", max_length=200)]]]
    tables: dict[Identifier, Table]
    sequences: dict[Identifier, int]


class Manifest(_Entry):
    keepwell_backup: Literal[1]
    release: Annotated[str, Field(pattern=r"^[\w.+!-]+$", max_length=64)]
    taken_at: AwareDatetime
    secret_key_fingerprint: Digest
    public: Schema
    workspaces: dict[UUID, Schema]
    files: dict[StoredPath, Digest]

    @property
    def schemas(self) -> dict[str, Schema]:
        return {"public": self.public} | {schema_of(id_): schema for id_, schema in self.workspaces.items()}

    @property
    def summary(self) -> str:
        rows = sum(table.rows for schema in self.schemas.values() for table in schema.tables.values())
        return f"workspaces: {len(self.workspaces):,}, rows: {rows:,}, files: {len(self.files):,}"


def fingerprint(secret_key: str) -> str:
    return salted_hmac("backup", "fingerprint", secret=secret_key, algorithm="sha256").hexdigest()


def table_member(schema: str, table: str) -> str:
    return f"tables/{schema}/{table}"


def file_member(path: str) -> str:
    return f"files/{path}"


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: file.read(BLOCK_BYTES), b"")


class Writer(zipfile.ZipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)

    def add(self, name: str, content: Iterable[bytes]) -> str:
        """Adds a member, and returns its checksum."""
        digest = hashlib.sha256()
        with self.open(name, "w", force_zip64=True) as member:
            for block in content:
                member.write(block)
                digest.update(block)
        return digest.hexdigest()

    def finish(self, manifest: Manifest, secret_key: str | None) -> None:
        text = manifest.model_dump_json().encode()
        if len(text) > MANIFEST_BYTES:
            raise Invalid(f"There are too many files for one backup: its manifest exceeds {MANIFEST_BYTES:,} bytes.")
        if secret_key:
            self.add(SECRET_KEY, [secret_key.encode()])
        self.add(MANIFEST, [text])


class Reader:
    """Reads a backup. Opening one checks every member, so a damaged backup is refused before it is used."""

    def __init__(self, file: IO[bytes]) -> None:
        with _refusing_damage("The file is not a backup, or is cut short"):
            size = file.seek(0, io.SEEK_END)
            self._zip = zipfile.ZipFile(file)
        members = self._zip.infolist()
        if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in members):
            raise Unreadable("The backup's members must be stored or deflated.")
        if sum(one.file_size for one in members) > MOST_PACKING * size:
            raise Unreadable(f"The file unpacks to more than {MOST_PACKING} times its size, which no backup does.")
        self.manifest = self._manifest()
        self.secret_key = self._secret_key()
        for name, digest in self._checksums():
            with (
                _refusing_damage(f"The backup is damaged: {name} is missing or cannot be read"),
                self.member(name) as member,
            ):
                found = hashlib.file_digest(cast(io.BufferedIOBase, member), "sha256").hexdigest()
            if found != digest:
                raise Unreadable(f"The backup is damaged: {name} does not match its checksum.")

    def member(self, name: str) -> IO[bytes]:
        return self._zip.open(name)

    def _checksums(self) -> Iterator[tuple[str, str]]:
        for schema, contents in self.manifest.schemas.items():
            yield from ((table_member(schema, name), table.sha256) for name, table in contents.tables.items())
        yield from ((file_member(path), digest) for path, digest in self.manifest.files.items())

    def _manifest(self) -> Manifest:
        with _refusing_damage(f"The file is not a backup, or is damaged: it has no readable {MANIFEST}"):
            with self.member(MANIFEST) as member:
                given = json.loads(member.read(MANIFEST_BYTES))
            if not isinstance(given, dict):
                raise ValueError
        if "keepwell_archive" in given:
            raise Unreadable("The file is a project's archive, not a backup; load it with `keepwell import`.")
        found = given.get("keepwell_backup")
        if isinstance(found, int) and found > FORMAT:
            raise Unreadable(
                f"This backup has format {found}, and this release reads formats up to {FORMAT}. Upgrade Keepwell."
            )
        try:
            return Manifest.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))[:200]
            raise Unreadable(f"The backup's {MANIFEST} is not valid at {place!r}: {first['msg']}.") from None

    def _secret_key(self) -> str | None:
        if SECRET_KEY not in self._zip.namelist():
            return None
        with _refusing_damage(f"The backup is damaged: {SECRET_KEY} cannot be read"), self.member(SECRET_KEY) as member:
            key = member.read(_SECRET_KEY_BYTES).decode()
        if not key or fingerprint(key) != self.manifest.secret_key_fingerprint:
            raise Unreadable(f"The backup is damaged: {SECRET_KEY} does not match its checksum.")
        return key


@contextmanager
def _refusing_damage(problem: str) -> Iterator[None]:
    """Raises `Unreadable` with this problem if the block fails on a damaged ZIP file."""
    try:
        yield
    except (*ZIP_ERRORS, OSError):
        raise Unreadable(f"{problem}.") from None
