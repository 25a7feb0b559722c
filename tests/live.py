"""Runs a real `keepwell up` on a free loopback port, in a data folder of its own."""

import http.client
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import psutil
import pytest

from keepwell_platform import folders, services
from tests.proofs.installations import KEEPWELL, KEPT
from tests.proofs.parts import free_port

READY = "Keepwell is ready"
# Only a bound on a hang: a first start may have models to download.
PATIENCE = 300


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
        inherited = {name: os.environ[name] for name in os.environ if name in KEPT or not name.startswith("KEEPWELL_")}
        self.env = {**inherited, "KEEPWELL_DATA_DIR": str(self.data_dir), **(env or {})}
        self.process = None
        self.first_key = None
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

    def launch(self, env=None):
        """Start without waiting. `env` holds for this start only."""
        self._log.unlink(missing_ok=True)
        with self._log.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.command, "up", "--port", str(self.port)],
                env={**self.env, **(env or {})},
                cwd=self.working_dir,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def start(self, env=None):
        self.launch(env)
        eventually(lambda: READY in self.output or self.process.poll() is not None, seconds=PATIENCE)
        assert self.process.poll() is None, self.output
        if printed := re.search(r"kw_\w+", self.output):
            self.first_key = printed[0]
        return self

    def stop(self, how=signal.SIGTERM):
        """Returns the exit status."""
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)

    def restart(self, env=None):
        self.stop()
        return self.start(env)

    def close(self):
        if self.process:
            self.stop()
        with mock.patch.dict(os.environ, self.env, clear=True):
            if (link := folders.socket_dir()).is_symlink():
                link.unlink()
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
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def kill_everything(self):
        processes = self.processes()
        # Frozen first, so that none sees another die and shuts down cleanly.
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(how)
        self.process.wait()

    def run(self, *arguments, env=None, command=None):
        """Run a `keepwell` command on this data folder, to its end."""
        return subprocess.run(
            [*(command or self.command), *arguments],
            env={**self.env, **(env or {})},
            cwd=self.working_dir,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )

    def make_key(self, workspace="default", project="default", *options):
        done = self.run("keys", "create", "--workspace", workspace, "--project", project, "--create", *options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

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


class SharedServer(Server):
    """Makes all its keys in one process, since each start of Django takes seconds."""

    _MAKER = """
import json, sys
from django.db import connection
from keepwell_platform.cli import main
for line in sys.stdin:
    main(["keys", "create", "--create", *json.loads(line)], standalone_mode=False)
    connection.close()"""
    _maker = None

    def make_key(self, workspace="default", project="default", *options):
        if not self._maker or self._maker.returncode is not None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            self._maker = subprocess.Popen([sys.executable, "-Pc", self._MAKER], env=self.env, **pipes)
        print(
            json.dumps(["--workspace", workspace, "--project", project, *options]), file=self._maker.stdin, flush=True
        )
        key = self._maker.stdout.readline().strip()
        assert key, self._maker.communicate()
        return key

    def close(self):
        if self._maker and self._maker.returncode is None:
            self._maker.communicate()
        super().close()


@pytest.fixture(scope="session")
def live():
    """One server for the whole run. Leave it running, and keep to user ids or projects of your own."""
    with SharedServer(env={"KEEPWELL_LEASE_SECONDS": "3", "KEEPWELL_WEBHOOK_ALLOW_PRIVATE_URLS": "true"}) as server:
        yield server


@pytest.fixture(scope="session")
def spare():
    """A second shared server, for tests that restart it."""
    with SharedServer() as server:
        yield server
