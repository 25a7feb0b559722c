"""Starts Keepwell in a temporary folder, as `keepwell up` or as a cluster, and removes it afterwards."""

import secrets
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.launcher import KEEPWELL, Failed, KeyMaker, Process, environment_for, free_port, run
from tests.proofs.calls import is_ready
from tests.proofs.services import Services


@dataclass
class Installation:
    folder: Path
    env: dict[str, str]
    cleanup: ExitStack
    ports: list[int] = field(default_factory=list)
    """Each web process has one."""
    processes: dict[str, Process] = field(default_factory=dict)

    def owner_keys(self, workspaces: Sequence[str]) -> list[str]:
        """Makes the workspaces, each with a project `main`, and returns an owner's key for each."""
        with closing(KeyMaker(self.env)) as maker:
            return [maker.make(workspace, "main", "--role", "owner") for workspace in workspaces]

    def run(self, *arguments: str) -> None:
        """Runs a `keepwell` command to its end."""
        done = run([*KEEPWELL, *arguments], self.folder, self.env)
        if done.returncode:
            raise Failed(done.stderr[-2000:])

    def start(self, processes: Mapping[str, Process]) -> None:
        for process in processes.values():
            process.launch()
            self.cleanup.callback(process.stop)
        self.processes.update(processes)
        for process in processes.values():
            process.await_ready()

    def process(self, name: str, command: str) -> Process:
        return Process([*KEEPWELL, command], self.folder, self.env, self.folder / f"{name}.log")

    def web_process(self, name: str, command: str) -> Process:
        port = free_port()
        self.ports.append(port)
        arguments = [*KEEPWELL, command, "--port", str(port)]
        return Process(arguments, self.folder, self.env, self.folder / f"{name}.log", partial(is_ready, port))


@contextmanager
def single(settings: Mapping[str, str] = {}) -> Iterator[Installation]:
    with _empty(settings) as installation:
        installation.start({"up": installation.web_process("up", "up")})
        yield installation


@contextmanager
def cluster(settings: Mapping[str, str] = {}) -> Iterator[Installation]:
    """Two web processes, two workers and a scheduler, with PostgreSQL behind PgBouncer, and Valkey as the broker."""
    with _empty(settings) as installation:
        services = Services(installation.folder)
        installation.env |= services.settings | {
            "KEEPWELL_SECRET_KEY": secrets.token_urlsafe(50),
            "KEEPWELL_DOCUMENTS_DIR": str(installation.folder / "documents"),
        }
        installation.start(services.processes())
        installation.run("migrate")
        webs = {name: installation.web_process(name, "web") for name in ("web-1", "web-2")}
        workers = {name: installation.process(name, "worker") for name in ("worker-1", "worker-2")}
        installation.start({**webs, **workers, "scheduler": installation.process("scheduler", "scheduler")})
        yield installation


@contextmanager
def _empty(settings: Mapping[str, str]) -> Iterator[Installation]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keepwell-")))
        # Under root, the database runs as another user, who must reach its own folder in here.
        folder.chmod(0o711)
        yield Installation(folder, environment_for(folder / "data", settings), cleanup)
