"""Keeps a set of processes running, and leaves none behind."""

import json
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import click
import psutil

from keepwell.core.errors import Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded.processes import Child, describe_exit, end_orphan, wait_or_kill

_POLL_SECONDS = 0.1
_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 30
# A process that lasted this long was not failing at start, so it is restarted at once.
_STEADY_SECONDS = 30


@dataclass(frozen=True)
class Service:
    name: str
    start: Callable[[], Child]
    stop_signal: signal.Signals = signal.SIGTERM
    stop_seconds: float = 5


@dataclass
class _Watched:
    service: Service
    child: Child
    started_at: float
    backoff: float = 0
    restart_at: float | None = None


class Supervisor:
    """Services start in stages. Stages stop in reverse order, and the services of one stage stop together."""

    def __init__(self) -> None:
        self._stages: list[list[_Watched]] = []

    def start(self, *services: Service) -> list[Child]:
        stage: list[_Watched] = []
        self._stages.append(stage)
        for service in services:
            stage.append(_Watched(service, service.start(), time.monotonic()))
            self._record()
        return [watched.child for watched in stage]

    def watch(self) -> None:
        """Restarts whatever dies, until an exception ends the wait."""
        try:
            while True:
                for watched in self._all():
                    if watched.child.poll() is not None:
                        self._restart_when_due(watched)
                time.sleep(_POLL_SECONDS)
        finally:
            _say("Stopping.")

    def stop(self) -> None:
        for stage in reversed(self._stages):
            asked_at = time.monotonic()
            for watched in stage:
                watched.child.send_signal(watched.service.stop_signal)
            for watched in stage:
                wait_or_kill(watched.child, asked_at + watched.service.stop_seconds - time.monotonic())
        folders.processes_file().unlink(missing_ok=True)

    def _restart_when_due(self, watched: _Watched) -> None:
        now = time.monotonic()
        if watched.restart_at is None:
            if now - watched.started_at > _STEADY_SECONDS:
                watched.backoff = 0
            _say(f"The {watched.service.name} process {describe_exit(watched.child)}; starting it again.")
            watched.restart_at = now + watched.backoff
        if now < watched.restart_at:
            return
        watched.backoff = min(max(watched.backoff * 2, _FIRST_BACKOFF_SECONDS), _LONGEST_BACKOFF_SECONDS)
        try:
            watched.child = watched.service.start()
        except (Unavailable, OSError) as error:
            _say(str(error))
            watched.restart_at = time.monotonic() + watched.backoff
        else:
            watched.started_at = time.monotonic()
            watched.restart_at = None
            self._record()

    def _all(self) -> list[_Watched]:
        return [watched for stage in self._stages for watched in stage]

    def _record(self) -> None:
        # A process id alone could be someone else's by the time it is read.
        running = {
            watched.service.name: {
                "pid": watched.child.pid,
                "created": psutil.Process(watched.child.pid).create_time(),
                "stop_signal": watched.service.stop_signal,
            }
            for watched in self._all()
            if watched.child.poll() is None
        }
        # A full disk is no reason to stop serving.
        with suppress(OSError):
            folders.write_private(folders.processes_file(), json.dumps(running))


def end_orphans() -> None:
    """Ends a killed supervisor's children. Linux has signalled them already, but they may still hold the port."""
    try:
        recorded = json.loads(folders.processes_file().read_text())
    except (OSError, ValueError):
        return
    for entry in reversed(recorded.values()):
        with suppress(psutil.Error):
            process = psutil.Process(entry["pid"])
            if process.create_time() == entry["created"]:
                end_orphan(process, signal.Signals(entry["stop_signal"]), seconds=5)


def _say(sentence: str) -> None:
    # Whoever read our output may have gone, and we must carry on without them.
    with suppress(OSError):
        click.echo(sentence, err=True)
