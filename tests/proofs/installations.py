"""Starts Keepwell in a temporary folder, as `keepwell up` or as a cluster, and removes it afterwards."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tests.proofs.calls import is_ready
from tests.proofs.parts import Failed, Part, free_port
from tests.proofs.services import Services

KEEPWELL = (sys.executable, "-P", "-m", "keepwell_platform")
# These say where downloads come from and go, and change no behaviour.
KEPT = {"KEEPWELL_CACHE_DIR", "KEEPWELL_CONDA_CHANNEL", "KEEPWELL_POSTGRES_BIN"}

_KEY_MAKER = """
import sys
from keepwell_platform.cli import main
for name in sys.argv[1:]:
    main(f"keys create --create --workspace {name} --project main --role owner".split(), standalone_mode=False)"""


@dataclass
class Installation:
    folder: Path
    env: dict[str, str]
    cleanup: ExitStack
    ports: list[int] = field(default_factory=list)
    """One for each web process."""
    parts: dict[str, Part] = field(default_factory=dict)

    def owner_keys(self, workspaces: Sequence[str]) -> list[str]:
        """Makes the workspaces, all in one process, since each start of Django takes seconds."""
        return self.run(sys.executable, "-Pc", _KEY_MAKER, *workspaces).split()

    def run(self, *command: str) -> str:
        done = subprocess.run(command, env=self.env, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise Failed(done.stderr[-2000:])
        return done.stdout

    def start(self, *parts: Part) -> None:
        for part in parts:
            part.launch()
            self.cleanup.callback(part.stop)
            self.parts[part.name] = part
        for part in parts:
            part.await_ready()

    def part(self, name: str, command: str) -> Part:
        return Part(name, [*KEEPWELL, command], self.folder, self.env)

    def serving_part(self, name: str, command: str) -> Part:
        self.ports.append(port := free_port())
        return Part(name, [*KEEPWELL, command, "--port", str(port)], self.folder, self.env, partial(is_ready, port))


@contextmanager
def single(settings: Mapping[str, str] = {}) -> Iterator[Installation]:
    with _empty(settings) as installation:
        installation.start(installation.serving_part("up", "up"))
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
        installation.start(*services.parts())
        installation.run(*KEEPWELL, "migrate")
        installation.start(
            *(installation.serving_part(f"web-{number}", "web") for number in (1, 2)),
            *(installation.part(f"worker-{number}", "worker") for number in (1, 2)),
            installation.part("scheduler", "scheduler"),
        )
        yield installation


@contextmanager
def _empty(settings: Mapping[str, str]) -> Iterator[Installation]:
    with ExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keepwell-")))
        # Under root, the database runs as another user, who must reach its own folder in here.
        folder.chmod(0o711)
        env = {name: value for name, value in os.environ.items() if name in KEPT or not name.startswith("KEEPWELL_")}
        yield Installation(folder, {**env, "KEEPWELL_DATA_DIR": str(folder / "data"), **settings}, cleanup)
