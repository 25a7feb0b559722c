"""`keepwell backup` and `keepwell restore`."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from keepwell.core.errors import Conflict, Invalid, Unavailable
from keepwell_platform import folders
from keepwell_platform.cli.django_setup import load_django, running_database, setup_django
from keepwell_platform.cli.erasure import reapply_revocations
from keepwell_platform.cli.failures import fail_if_any
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.embedded.locks import lock
from keepwell_platform.env import env_str

if TYPE_CHECKING:
    from keepwell.lifecycle.backup.access import Keys
    from keepwell.lifecycle.backup.format import Manifest, Reader

_KEY_VARIABLE = "KEEPWELL_SECRET_KEY"


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, readable=False, resolve_path=True, path_type=Path))
def backup(file: Path) -> None:
    """Write the database, the stored files and a generated secret key to FILE. The server may be running."""
    if file.name == "-" or (file.exists() and not file.is_file()):
        raise Invalid("FILE must be an ordinary file: a backup cannot be written to a pipe or a device.")
    generated = not env_str(_KEY_VARIABLE)
    # Loading Django would generate a key, and the backup would carry the wrong one.
    if generated and not folders.secret_key_file().exists():
        raise Unavailable(
            f"There is no secret key in {folders.data_dir()}; "
            f"set {_KEY_VARIABLE} or KEEPWELL_DATA_DIR as the server has them."
        )
    setup_django()
    from keepwell.lifecycle.backup import taking

    with _atomic_file(file) as draft:
        taken = taking.take(draft, with_secret_key=generated)
    click.echo(f"Wrote {file} ({taken.manifest.summary}).")
    if generated:
        click.echo("It holds the secret key and is not encrypted, so keep it private.")
    else:
        click.echo(f"It does not hold {_KEY_VARIABLE}, which restoring needs. Keep that safe too.")
    fail_if_any([f"The storage has lost {path}, so the backup lacks it." for path in taken.lost])


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--replace", is_flag=True, help="Delete the installation that the database holds.")
@click.option("--other-secret-key", is_flag=True, help="Go on without the backup's key, and lose what it protects.")
@click.option(
    "--keys",
    type=click.Choice(["revoke", "keep"]),
    help="Go on without the old storage's list of revocations, and revoke or keep all the backup's keys.",
)
def restore(file: IO[bytes], replace: bool, other_secret_key: bool, keys: "Keys | None") -> None:
    """Bring back the installation in FILE, and apply later erasures and revocations. The server must be stopped."""
    from rich.console import Console
    from rich.progress import Progress

    from keepwell_platform import services

    if not file.seekable():
        raise Invalid("FILE must be an ordinary file: a backup cannot be read from a pipe.")
    context = click.get_current_context()
    locked = context.with_resource(lock("up", wait=False))
    if not locked:
        raise Conflict(f"Keepwell is running on {folders.data_dir()}; stop it first.")
    if not database_is_embedded():
        services.connect().close()
        # A pooler would keep our own connections open, and they would look like those of a running server.
        os.environ["KEEPWELL_DATABASE_URL"] = services.direct_database()
    load_django()
    from keepwell.lifecycle.backup import restoring
    from keepwell.lifecycle.backup.format import Reader
    from keepwell.workspaces.tenants.migrating import migrate_all

    reader = Reader(file)
    manifest = reader.manifest
    restoring.require_known(manifest)
    mismatch = _key_mismatch(reader)
    if mismatch and not other_secret_key:
        raise Conflict(f"{mismatch} If the key is lost, add --other-secret-key.")
    context.with_resource(running_database())
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task("Workspaces", total=len(manifest.workspaces))
        restoring.restore(
            reader,
            replace=replace,
            keys=keys,
            loaded=lambda: progress.advance(bar),
            committed=lambda: _adopt_key(reader),
        )
    migrate_all()
    click.echo(f"Restored the backup of {manifest.taken_at:%Y-%m-%d %H:%M:%S %Z} ({manifest.summary}).")
    if mismatch:
        click.echo(
            "The secret key is not the backup's. Set projects' LLM keys, webhooks' secrets and second factors again. "
            "Erasures made under the old key cannot be applied again."
        )
    if keys == "revoke":
        click.echo("Every key is revoked; `keepwell keys create` makes new ones. Check each workspace's members.")
    problems = reapply_revocations()
    problems += _apply_erasures(manifest)
    fail_if_any(problems)


def _key_mismatch(reader: "Reader") -> str | None:
    from django.conf import settings

    from keepwell.lifecycle.backup.format import fingerprint

    if fingerprint(settings.SECRET_KEY) == reader.manifest.secret_key_fingerprint:
        return None
    if not reader.secret_key:
        return (
            f"The backup was taken under a {_KEY_VARIABLE} that it does not hold, and this is not it. "
            f"Set {_KEY_VARIABLE} to that key."
        )
    if env_str(_KEY_VARIABLE):
        return (
            f"{_KEY_VARIABLE} is not the backup's key. Unset it, or set it to what `unzip -p FILE secret_key` prints."
        )
    return None


def _adopt_key(reader: "Reader") -> None:
    from django.conf import settings

    if reader.secret_key and not env_str(_KEY_VARIABLE):
        folders.write_private(folders.secret_key_file(), reader.secret_key)
        settings.SECRET_KEY = reader.secret_key
    folders.unshown_key_file().unlink(missing_ok=True)


def _apply_erasures(manifest: "Manifest") -> list[str]:
    """Applies the listed erasures again, and returns a sentence for each that could not be applied."""
    from keepwell.lifecycle.erasure import erasure_list, reapplying_erasures

    done = reapplying_erasures.reapply(thorough=True)
    later = [
        one for one in erasure_list.read("workspace", "project", "ids").orders if one.requested_at > manifest.taken_at
    ]
    for order in later:
        removed = done.removed[order.id].total() if order.id in done.removed else 0
        click.echo(f"Erasure {order.id} came after the backup, and was applied again (records removed: {removed:,}).")
    if not later:
        click.echo("This storage lists no erasure made since the backup.")
    click.echo(
        "If the old storage lists later erasures or revocations, what they ended is back: before you start Keepwell, "
        "copy its erasures/ folder into this one and run `keepwell erasures reapply`."
    )
    return [f"An erasure could not be applied again. {problem}" for problem in done.unreadable]


@contextmanager
def _atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Yields a private temporary file, which replaces `path` only if the block succeeds."""
    try:
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".keepwell-backup-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise Unavailable(f"The backup could not be written to {path} ({error.strerror}).") from error
