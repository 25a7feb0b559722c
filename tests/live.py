"""Runs a real `keepwell up` on a free loopback port, in a data folder of its own."""

import http.client
import json
import os
import re
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil
import pytest

from keepwell_platform import services
from tests.launcher import (
    KEEPWELL,
    KEPT,
    PATIENCE,
    KeyMaker,
    Process,
    environment_for,
    free_port,
    remove_socket_link,
    run,
)

__all__ = ["KEEPWELL", "KEPT", "PATIENCE", "READY", "Server", "alive", "eventually", "free_port", "live", "spare"]

READY = "Keepwell is ready"


def eventually(condition, *, seconds=90):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(0.05)
    return value


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass(frozen=True)
class Reply:
    status: int
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    """`with Server() as server:` starts one, and afterwards stops it and removes its folders."""

    def __init__(self, *, env=None, data="data", command=KEEPWELL):
        self._scratch = tempfile.TemporaryDirectory(prefix="keepwell-live-")
        self.folder = Path(self._scratch.name)
        self.data_dir = self.folder / data
        self.working_dir = self.folder / "empty"
        self.working_dir.mkdir()
        self.command = command
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = environment_for(self.data_dir, env or {})
        self.first_key = None
        self._up = None
        self._key_maker = KeyMaker(self.env)
        self._log = self.folder / "output"

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.close()
            raise

    def __exit__(self, *_):
        self.close()

    @property
    def output(self):
        """All that the latest start has printed."""
        return self._log.read_text()

    @property
    def process(self):
        """The `Popen` of the latest start, or None."""
        return self._up and self._up.child

    def launch(self, env=None):
        """Starts without waiting. `env` holds for this start only."""
        self._log.unlink(missing_ok=True)
        command = [*self.command, "up", "--port", str(self.port)]
        up = Process(command, self.working_dir, self.env | (env or {}), self._log, lambda: READY in self.output)
        up.launch()
        self._up = up

    def start(self, env=None):
        self.launch(env)
        self._up.await_ready()
        if printed := re.search(r"kw_\w+", self.output):
            self.first_key = printed[0]
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        return self._up.stop(how)

    def restart(self, env=None):
        self.stop()
        return self.start(env)

    def close(self):
        self._key_maker.close()
        if self._up:
            self.stop()
        with mock.patch.dict(os.environ, self.env, clear=True):
            remove_socket_link()
        self._scratch.cleanup()

    def child(self, name):
        """The process of `database`, `web` or `worker`."""
        return psutil.Process(self._recorded()[name]["pid"])

    def kill(self, name):
        """`kill -9` one child, and wait until the supervisor has started another."""
        victim = self.child(name)
        victim.kill()
        eventually(lambda: self._recorded().get(name, {}).get("pid", victim.pid) != victim.pid)

    def processes(self):
        """The supervisor, then all its descendants."""
        return self._up.with_descendants()

    def kill_everything(self):
        self._up.kill()

    def run(self, *arguments, env=None, command=None):
        """Runs a `keepwell` command on this data folder, to its end."""
        return run([*(command or self.command), *arguments], self.working_dir, self.env | (env or {}))

    def make_key(self, workspace="default", project="default", *options):
        return self._key_maker.make(workspace, project, *options)

    def call(self, method, path, body=None, *, key=None, headers=None):
        """One request, with the first key unless another is given."""
        sent = {"Authorization": f"Bearer {key or self.first_key}", "Content-Type": "application/json"}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), sent | (headers or {}))
            response = connection.getresponse()
            return Reply(response.status, response.read().decode(errors="replace"))
        finally:
            connection.close()

    def is_ready(self):
        try:
            return self.call("GET", "/readyz").status == 200
        except OSError:
            return False

    def connect(self):
        """A psycopg connection to this server's database."""
        with mock.patch.dict(os.environ, self.env, clear=True):
            return services.connect()

    def _recorded(self):
        return json.loads((self.data_dir / "processes.json").read_text())


@pytest.fixture(scope="session")
def live():
    """One server for the whole run. Leave it running, and keep to user ids or projects of your own."""
    with Server(env={"KEEPWELL_LEASE_SECONDS": "3", "KEEPWELL_WEBHOOK_ALLOW_PRIVATE_URLS": "true"}) as server:
        yield server


@pytest.fixture(scope="session")
def spare():
    """A second shared server, for tests that restart it."""
    with Server() as server:
        yield server
