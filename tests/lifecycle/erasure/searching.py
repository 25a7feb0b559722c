"""Searches every column of every table, and every stored file, as PostgreSQL and the storage list them."""

import gzip
import io
import zipfile

from keepwell.core import storage
from keepwell.core.sql import sql
from keepwell.workspaces.tenants.context import schema_of


def columns(workspace_id):
    return sql(
        """SELECT format('%I.%I', table_schema, table_name), quote_ident(column_name), data_type::text
           FROM information_schema.columns WHERE table_schema IN ('public', %s)""".replace("%I", "%%I"),
        schema_of(workspace_id),
    ).fetch()


def traces(workspace_id, marker):
    """The columns and files that hold the marker, in any letter case."""
    marker = str(marker).lower()
    tests = {}
    for table, column, kind in columns(workspace_id):
        text = f"encode({column}, 'escape')" if kind == "bytea" else f"{column}::text"
        tests.setdefault(table, {})[column] = f"bool_or(strpos(lower({text}), m.marker) > 0)"
    found = set()
    for table, by_column in tests.items():
        [hits] = sql(
            f"SELECT {', '.join(by_column.values())} FROM {table}, (SELECT %s::text) m (marker)", marker
        ).fetch()
        found |= {f"{table.partition('.')[2]}.{column}" for column, hit in zip(by_column, hits, strict=True) if hit}
    for path in storage.walk():
        with storage.opened(path) as file:
            if marker in path or any(marker.encode() in part.lower() for part in _unpacked(file.read())):
                found.add(f"file {path}")
    return found


def places(found):
    """Tables, and the word `file`."""
    return {one.replace(" ", ".").partition(".")[0] for one in found}


def _unpacked(data):
    yield data
    if data.startswith(b"\x1f\x8b"):
        yield from _unpacked(gzip.decompress(data))
    elif zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                yield from _unpacked(archive.read(name))
