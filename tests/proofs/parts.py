"""One process of an installation, which a proof may start, kill and stop."""

import os
import pwd
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from keepwell_platform.embedded.processes import Child, dying_with_parent, wait_or_kill

HOST = "127.0.0.1"
# Only a bound on a hang: a first start may have models to download.
PATIENCE = 600


class Failed(Exception):
    """The proof could not be carried out."""


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return int(listener.getsockname()[1])


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def unprivileged() -> dict[str, Any]:
    """`Popen`'s options for a program that refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@dataclass
class Part:
    name: str
    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str]
    ready: Callable[[], bool] = lambda: True
    stop_signal: signal.Signals = signal.SIGTERM
    identity: Mapping[str, Any] = field(default_factory=dict)
    _child: Child = field(init=False)

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    def launch(self) -> None:
        with self.log.open("ab") as log:
            self._child = subprocess.Popen(
                self.command,
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=dying_with_parent(self.stop_signal),
                **self.identity,
            )

    def await_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.ready():
            if not self.running or time.monotonic() > deadline:
                raise Failed(f"{self.name} did not start:\n{self.log.read_text()[-2000:]}")
            time.sleep(0.1)

    @property
    def running(self) -> bool:
        return self._child.poll() is None

    def processes(self) -> list[psutil.Process]:
        first = psutil.Process(self._child.pid)
        return [first, *first.children(recursive=True)]

    def kill(self) -> None:
        """`kill -9` of it and its children. They are frozen first, so that none sees another die and tidies up."""
        self._child.send_signal(signal.SIGSTOP)
        victims = self.processes()
        for how in (signal.SIGSTOP, signal.SIGKILL):
            for victim in victims:
                with suppress(psutil.NoSuchProcess):
                    victim.send_signal(how)
        self._child.wait()

    def stop(self) -> None:
        self._child.send_signal(self.stop_signal)
        wait_or_kill(self._child, 60)
