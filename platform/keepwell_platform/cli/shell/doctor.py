"""`keepwell doctor`: checks each thing that the other commands need, and says what to do about those that fail."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any, Literal

import click

from keepwell.client import APIError, Keepwell, OperationFailed, OperationTimeout
from keepwell.core.errors import Unavailable
from keepwell_platform import folders
from keepwell_platform.cli.shell import output
from keepwell_platform.cli.shell.api_client import connect, describe, whoami
from keepwell_platform.cli.shell.connection import Connection, find_key, find_server
from keepwell_platform.cli.shell.exits import EXPECTED, Exit, Failure, ShellCommand

_CHECKS = ("data folder", "disk", "server", "readiness", "key", "versions", "worker", "models")
_LOW_BYTES = 2**30
_FULL_BYTES = 100 * 2**20
_SEE_LOG = "The server's log has the cause."


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "failed", "skipped"]
    detail: str


@click.command(cls=ShellCommand)
@click.option(
    "--timeout", type=click.IntRange(1, 600), default=15, show_default=True, help="Seconds to wait for each answer."
)
def doctor(timeout: int, as_json: bool) -> None:
    """Check the data folder, disk, server, key, versions, worker and models, and say what to mend."""
    found = {one.check: one for one in (*_check_this_machine(), *_check_server(timeout))}
    findings = [found.get(name, Finding(name, "skipped", "It needs a check above to pass.")) for name in _CHECKS]
    healthy = all(one.status != "failed" for one in findings)
    if as_json:
        output.print_json({"ok": healthy, "checks": [asdict(one) for one in findings]})
    else:
        output.table(["check", "status", "detail"], [[one.check, one.status, one.detail] for one in findings])
    if not healthy:
        raise click.exceptions.Exit(Exit.FAILED)


def _check_this_machine() -> Iterator[Finding]:
    folder = folders.data_dir()
    if not _uses_this_folder():
        yield from (Finding(name, "skipped", "KEEPWELL_URL names another server.") for name in ("data folder", "disk"))
    elif not (os.path.isdir(folder) and os.access(folder, os.R_OK | os.W_OK | os.X_OK)):  # noqa: PTH112  (never raises)
        advice = "`keepwell up` makes it; if it runs already, use its KEEPWELL_DATA_DIR and its user."
        yield Finding("data folder", "failed", f"{folder} is missing, or closed to you. {advice}")
    else:
        if folder.stat().st_mode & 0o022:
            yield Finding("data folder", "warning", f"Others can change what is in {folder}; run chmod 700 on it.")
        else:
            yield Finding("data folder", "ok", str(folder))
        free = shutil.disk_usage(folder).free
        if free >= _LOW_BYTES:
            yield Finding("disk", "ok", f"{free / 2**30:,.1f} GiB free")
        else:
            detail = f"Only {free // 2**20} MiB is free, and the database stops on a full disk. Make room."
            yield Finding("disk", "failed" if free < _FULL_BYTES else "warning", detail)


def _uses_this_folder() -> bool:
    try:
        return find_server()[1]
    except EXPECTED as error:
        return isinstance(error, Unavailable)


def _check_server(timeout: int) -> Iterator[Finding]:
    check = "server"
    try:
        url, local = find_server()
        keyless = connect(Connection(url, "none", local), timeout=timeout, retries=0)
        if keyless.request("GET", "/healthz") != {"status": "alive"}:
            raise Unavailable(f"The server at {url} is not Keepwell; check KEEPWELL_URL.")
        yield Finding(check, "ok", url)
        yield _check_readiness(keyless)
        check = "key"
        client = connect(Connection(url, find_key(local=local), local), timeout=timeout, retries=0)
        identity = whoami(client)
        yield Finding(check, "ok", _describe_key(identity))
        yield _check_versions(identity["version"])
        check = "worker"
        if identity["role"] == "reader":
            yield from (Finding(name, "skipped", "A reader's key cannot start a job.") for name in ("worker", "models"))
        else:
            yield from _check_worker_and_models(client, timeout)
    except EXPECTED as error:
        yield Finding(check, "failed", Failure.of(error).detail)


def _check_readiness(client: Keepwell) -> Finding:
    try:
        client.request("GET", "/readyz")
    except APIError as error:
        return Finding("readiness", "failed", f"{error.detail} {_SEE_LOG}")
    return Finding("readiness", "ok", "The database answers, and the models are built.")


def _describe_key(identity: dict[str, Any]) -> str:
    parts = [
        f"{identity['role']} of the project {identity['project']} in the workspace {identity['workspace']}",
        identity["bound"] and f"bound to {describe(identity['bound'])}",
        identity["namespaces"] and f"limited to {', '.join(identity['namespaces'])}",
        identity["expires_at"] and f"until {identity['expires_at']}",
    ]
    return "; ".join(filter(None, parts))


def _check_versions(served: str) -> Finding:
    own = version("keepwell")
    if own == served:
        return Finding("versions", "ok", f"{own}, here and on the server")
    advice = "Restart the server if it was upgraded, or else install its version here."
    return Finding("versions", "warning", f"This command is {own}, and the server {served}. {advice}")


def _check_worker_and_models(client: Keepwell, timeout: int) -> Iterator[Finding]:
    try:
        probe = client.operations.wait(client.request("POST", "/v1/probes")["id"], timeout=timeout)
    except (OperationFailed, OperationTimeout) as error:
        probe = error.operation
    if probe.attempts:
        yield Finding("worker", "ok", "It took a job.")
    else:
        waiting = output.counted(client.request("GET", "/v1/stats")["operations"]["pending"], "job")
        advice = "Unless it is only busy, restart the server and check KEEPWELL_BROKER_URL."
        yield Finding("worker", "failed", f"None took a job in {timeout} s; {waiting} waiting. {advice}")
    if probe.result:
        yield Finding("models", "ok", f"The embedder gives {probe.result['dimensions']} dimensions.")
    elif probe.error:
        yield Finding("models", "failed", f"{probe.error.detail} Check the server's KEEPWELL_EMBEDDING_* settings.")
    elif probe.attempts:
        yield Finding("models", "warning", f"The embedder did not answer in {timeout} s; it may be loading. Try again.")
