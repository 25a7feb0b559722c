"""`keepwell up`. This process only supervises, so it loads neither Django nor the models."""

import errno
import json
import os
import shlex
import shutil
import signal
import socket
import sys
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import FrameType

import click

from keepwell.core.errors import Conflict, Unavailable
from keepwell_platform import folders, process_settings
from keepwell_platform.embedded import children, database_is_embedded, hosting, postgres, server_address
from keepwell_platform.embedded.locks import lock
from keepwell_platform.embedded.processes import Child, describe_exit
from keepwell_platform.embedded.supervisor import Service, Supervisor, end_orphans
from keepwell_platform.env import env_str

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_EXAMPLES = {
    "/v1/memories": {"text": "Ada prefers window seats.", "user_id": "ada"},
    "/v1/search": {"query": "Where does Ada like to sit?", "user_id": "ada"},
}


class _Stopped(BaseException):
    """A stop signal raises this in the main thread, whatever that is doing."""


@click.command()
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True, help="The port, on loopback.")
def up(port: int) -> None:
    """Start the database, web server, worker and scheduler, and run them until Ctrl-C."""
    with suppress(_Stopped), ExitStack() as cleanup:
        _stop_on_signals()
        locked = cleanup.enter_context(lock("up", wait=False))
        if not locked:
            raise Conflict(
                f"Keepwell is already running on {folders.data_dir()}; stop it, or set KEEPWELL_DATA_DIR to another."
            )
        end_orphans()
        _require_free(port)
        url = f"http://{children.HOST}:{port}"
        _set_defaults(url)
        stop_seconds = process_settings.drain_seconds() + process_settings.stop_seconds() + 1
        cluster = None
        if database_is_embedded():
            cluster = cleanup.enter_context(hosting.locked_cluster())

        supervisor = Supervisor()
        cleanup.callback(supervisor.stop)
        cleanup.callback(_ignore_signals)
        if cluster:
            supervisor.start(Service("database", cluster.start, postgres.STOP_SIGNAL, postgres.STOP_SECONDS))
        _prepare()
        web, *_ = supervisor.start(
            Service("web", partial(children.spawn, "web", str(port)), stop_seconds=stop_seconds),
            Service("worker", partial(children.spawn, "worker"), stop_seconds=stop_seconds),
        )
        _await_listening(web, port)
        cleanup.enter_context(server_address.serving_at(url))
        _announce(url)
        supervisor.watch()


def _set_defaults(url: str) -> None:
    defaults = {
        "KEEPWELL_PUBLIC_URL": url,
        # The wait is short, because someone at a terminal has pressed Ctrl-C.
        "KEEPWELL_STOP_SECONDS": "4",
    }
    os.environ.update({name: default for name, default in defaults.items() if not env_str(name)})


def _stop_on_signals() -> None:
    def stop(number: int, frame: FrameType | None) -> None:
        _ignore_signals()
        raise _Stopped

    for number in _STOP_SIGNALS:
        # `nohup` asks us to outlive the terminal.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def _ignore_signals() -> None:
    """Stopping is bounded in time, and a second Ctrl-C must not leave it half done."""
    for number in _STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _require_free(port: int) -> None:
    try:
        socket.create_server((children.HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        trouble = "is already in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({reason})"
        raise Conflict(f"Port {port} {trouble}; choose another with --port.") from error


def _prepare() -> None:
    # This runs in a separate process, so that the memory used to build the models is freed when it ends.
    child = children.spawn("prepare")
    try:
        child.wait()
    finally:
        child.kill()
        child.wait()
    if child.returncode < 0:
        raise Unavailable(f"The process that prepares the models and the database {describe_exit(child)}.")
    if child.returncode:
        raise SystemExit(1)  # the child has printed the cause


def _await_listening(web: Child, port: int) -> None:
    """The server listens once its models are loaded."""
    while web.poll() is None:
        if server_address.listens(web.pid, port):
            return
        time.sleep(0.1)
    _require_free(port)
    raise Unavailable(f"The web server {describe_exit(web)} before it was ready.")


def _announce(url: str) -> None:
    unshown = folders.unshown_key_file()
    if unshown.exists():
        key = unshown.read_text()
        click.echo(f"\nYour admin key, shown only this once:\n\n  {key}\n\nStore a memory, then find it:\n")
        for path, body in _EXAMPLES.items():
            headers = f"-H 'Authorization: Bearer {key}' -H 'Content-Type: application/json'"
            click.echo(f"  curl {url}{path} {headers} -d '{json.dumps(body)}'\n")
        click.echo(f'From a shell here, no key is needed: {_program()} remember "...", then recall "...".\n')
        unshown.unlink()
    link = folders.unshown_link_file()
    if link.exists():
        click.echo(f"Open the dashboard with this link, which works once, for 15 minutes:\n\n  {link.read_text()}\n")
        link.unlink()
    click.echo(f"Keepwell is ready at {url}, with its API reference at {url}/docs. Ctrl-C stops it.")


def _program() -> str:
    """Returns the command to type. Under `make up` it is in a virtual environment that is not on the PATH."""
    return "keepwell" if shutil.which("keepwell") else shlex.quote(str(Path(sys.executable).with_name("keepwell")))
