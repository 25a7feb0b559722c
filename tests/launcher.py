"""Starts and stops real processes, and makes API keys, for the tests and the proofs."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from keepwell_platform import folders
from keepwell_platform.embedded.processes import Child, dying_with_parent, wait_or_kill

HOST = "127.0.0.1"
KEEPWELL = (sys.executable, "-P", "-m", "keepwell_platform")
# These settings are inherited, because they only say where downloads come from and go.
KEPT = {"KEEPWELL_CACHE_DIR", "KEEPWELL_CONDA_CHANNEL", "KEEPWELL_POSTGRES_BIN"}
# These seconds only bound a hang. A first start may have models to download.
PATIENCE = 300
_STOP_SECONDS = 60

_KEY_MAKER = """
import json, sys
from django.db import connection
from keepwell_platform.cli import main
for line in sys.stdin:
    main(["keys", "create", "--create", *json.loads(line)], standalone_mode=False)
    connection.close()"""


class Failed(Exception):
    """A process or a request that a test or a proof depends on did not work."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def environment_for(data_dir: Path, settings: Mapping[str, str]) -> dict[str, str]:
    """Returns this process's environment, with the given settings in place of its own."""
    inherited = {name: value for name, value in os.environ.items() if name in KEPT or not name.startswith("KEEPWELL_")}
    return {**inherited, "KEEPWELL_DATA_DIR": str(data_dir), **settings}


def remove_socket_link() -> None:
    """Removes the link in /tmp that the current data folder has if its path is long."""
    link = folders.socket_dir()
    if link.is_symlink():
        link.unlink()


def run(command: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
    """Runs a command to its end."""
    return subprocess.run(
        command, env=env, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=PATIENCE
    )


@dataclass
class Process:
    """A server that can be started, killed, stopped and started again. It ends if its launching thread does."""

    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str]
    log: Path
    is_ready: Callable[[], bool] = lambda: True
    stop_signal: signal.Signals = signal.SIGTERM
    popen_options: Mapping[str, Any] = field(default_factory=dict)
    child: Child = field(init=False)

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=dying_with_parent(self.stop_signal),
                **self.popen_options,
            )

    def await_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.is_ready():
            if not self.running or time.monotonic() > deadline:
                raise Failed(f"The process did not start. The end of {self.log}:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.05)

    @property
    def running(self) -> bool:
        return self.child.poll() is None

    def with_descendants(self) -> list[psutil.Process]:
        first = psutil.Process(self.child.pid)
        return [first, *first.children(recursive=True)]

    def kill(self) -> None:
        """Sends `kill -9` to it and its descendants. All are frozen first, so none sees another die and tidies up."""
        self.child.send_signal(signal.SIGSTOP)
        processes = self.with_descendants()
        for signal_number in (signal.SIGSTOP, signal.SIGKILL):
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(signal_number)
        self.child.wait()

    def stop(self, signal_number: signal.Signals | None = None) -> int:
        """Returns the exit status."""
        self.child.send_signal(signal_number or self.stop_signal)
        wait_or_kill(self.child, _STOP_SECONDS)
        return self.child.returncode


class KeyMaker:
    """Runs `keepwell keys create` many times in one process, since each start of Django takes seconds."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._child: subprocess.Popen[str] | None = None

    def make(self, workspace: str, project: str, *options: str) -> str:
        """Returns a new key. The workspace and the project are made if they are missing."""
        if self._child is None:
            command = [sys.executable, "-Pc", _KEY_MAKER]
            self._child = subprocess.Popen(
                command, env=self._env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
        arguments = ["--workspace", workspace, "--project", project, *options]
        print(json.dumps(arguments), file=self._child.stdin, flush=True)
        key = self._child.stdout.readline().strip()
        if not key:
            self.close()
            raise Failed(f"No key was made for {arguments}. The cause is on standard error.")
        return key

    def close(self) -> None:
        if self._child is not None:
            self._child.communicate()
            self._child = None
