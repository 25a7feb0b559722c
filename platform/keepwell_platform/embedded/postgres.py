"""Makes and runs the embedded PostgreSQL cluster."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from keepwell.core.errors import Unavailable
from keepwell_platform import folders
from keepwell_platform.embedded import DATABASE, PORT, ROLE
from keepwell_platform.embedded.binaries import postgres_bin
from keepwell_platform.embedded.processes import Child, dying_with_parent, end_orphan, wait_or_kill

STOP_SIGNAL = signal.SIGINT  # "fast" shutdown; on SIGTERM the server waits for every client to leave
STOP_SECONDS = 30

_RETRY_SECONDS = 10
_OWN_WORKING_DIR = Path("/proc/self/cwd")
_SETTINGS = {
    # The only way in is a socket in the cluster's private folder, which is why no password is asked.
    "listen_addresses": "",
    "port": str(PORT),
    "unix_socket_directories": ".",
    "unix_socket_permissions": "0700",
    # Errors, their details and their statements quote users' text. The client is told of them anyway.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    "timezone": "UTC",
    # JIT compilation costs more than any of our queries takes to run.
    "jit": "off",
    # This is a quarter of the default. The system's cache holds the rest, and gives it up when memory is short.
    "shared_buffers": "32MB",
}
_NOT_DURABLE = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


@dataclass(frozen=True)
class Cluster:
    folder: Path
    programs: Path
    durable: bool = True

    @classmethod
    def in_data_dir(cls, *, durable: bool = True) -> "Cluster":
        """Returns the data folder's cluster, downloaded and made if need be. The caller holds the server lock."""
        folders.make_data_dir()
        folders.make_socket_link()
        cluster = cls(folders.cluster_dir(), postgres_bin(), durable)
        if cluster.folder.exists():
            _chown_to_nobody(cluster.folder)
        else:
            cluster._create()
        return cluster

    @property
    def log(self) -> Path:
        return self.folder.with_suffix(".log")

    def start(self) -> Child:
        """Starts the server and returns once it accepts connections."""
        deadline = time.monotonic() + _RETRY_SECONDS
        while True:
            server = self._spawn()
            try:
                # There is no time limit, because recovery after a crash can take any length of time.
                while server.poll() is None:
                    if ready_server_id(self.folder) == server.pid:
                        return server
                    time.sleep(0.02)
            except BaseException:
                stop(server)
                raise
            cause = self._last_error()
            # The backends of a killed server hold its shared memory for a moment longer.
            if "still in use" not in cause or time.monotonic() > deadline:
                raise Unavailable(f"PostgreSQL did not start ({cause}); its log is {self.log}.")
            time.sleep(0.2)

    def _spawn(self) -> Child:
        self._remove_leftovers()
        settings = _SETTINGS if self.durable else _SETTINGS | _NOT_DURABLE
        options = [f"--{name}={value}" for name, value in settings.items()]
        return self._launch("postgres", self.folder, options)

    def _create(self) -> None:
        # The cluster is made under a temporary name, so that an interrupted first start leaves no half-made one.
        for abandoned in self.folder.parent.glob(".postgres-draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(dir=self.folder.parent, prefix=".postgres-draft-"))
        _chown_to_nobody(draft)
        # In the plain C locale, Cyrillic and accented capitals are not lower-cased.
        options = ["--encoding=UTF8", "--locale=C.UTF-8", f"--username={ROLE}", "--auth=trust"]
        self._run("initdb", draft, options if self.durable else [*options, "--no-sync"])
        self._run("postgres", draft, ["--single", "--exit_on_error=on", "postgres"], f"CREATE DATABASE {DATABASE}\n")
        draft.rename(self.folder)

    def _run(self, program: str, folder: Path, arguments: list[str], stdin: str = "") -> None:
        child = self._launch(program, folder, arguments, stdin=subprocess.PIPE)
        try:
            child.communicate(stdin.encode())
        finally:
            stop(child)
        if child.returncode:
            raise Unavailable(f"The database could not be made ({self._last_error()}); the log is {self.log}.")

    def _launch(self, program: str, folder: Path, arguments: list[str], stdin: int = subprocess.DEVNULL) -> Child:
        identity: dict[str, Any] = {}
        path = folder
        if os.geteuid() == 0:
            owner = folder.stat()
            identity = {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
            # The child enters the folder while it is still root. Named this way, the folder stays
            # reachable afterwards even if those above it are closed to the new user.
            if _OWN_WORKING_DIR.exists():
                path = _OWN_WORKING_DIR
        # Our own environment holds secrets, and perhaps PG* variables meant for another server.
        environment = {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}
        try:
            with os.fdopen(os.open(self.log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab") as log:
                return subprocess.Popen(
                    [self.programs / program, *arguments],
                    cwd=folder,
                    env={**environment, "PGDATA": str(path)},
                    stdin=stdin,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    preexec_fn=dying_with_parent(STOP_SIGNAL),
                    **identity,
                )
        except OSError as error:
            raise Unavailable(f"PostgreSQL could not be run ({error.strerror}: {error.filename}).") from error

    def _remove_leftovers(self) -> None:
        """Stops a server that outlived the command which ran it, and removes a dead server's lock files.

        PostgreSQL honours a lock whose process id exists, even as a zombie or reused after a reboot.
        It still refuses to start, lock file or not, while any process holds the cluster's shared memory.
        """
        with suppress(IndexError, ValueError, OSError, psutil.Error):
            holder = psutil.Process(int(_lock_lines(self.folder)[0]))
            if holder.name() == "postgres" and self.folder.samefile(holder.cwd()):
                end_orphan(holder, STOP_SIGNAL, STOP_SECONDS)
        for name in ("postmaster.pid", f".s.PGSQL.{PORT}.lock"):
            (self.folder / name).unlink(missing_ok=True)

    def _last_error(self) -> str:
        lines = self.log.read_text(errors="replace").splitlines()[-10:]
        for line in reversed(lines):
            for label in ("FATAL:", "PANIC:", "error:"):
                if label in line:
                    return line.partition(label)[2].strip()
        return lines[-1] if lines else "it gave no reason"


def stop(server: Child) -> None:
    server.send_signal(STOP_SIGNAL)
    wait_or_kill(server, STOP_SECONDS)


def ready_server_id(folder: Path) -> int | None:
    """Returns the server's process id once it accepts connections. Like pg_ctl, this trusts the lock file."""
    lines = _lock_lines(folder)
    ready = len(lines) >= 8 and lines[7].strip() == "ready"
    return int(lines[0]) if ready and psutil.pid_exists(int(lines[0])) else None


def _lock_lines(folder: Path) -> list[str]:
    try:
        return (folder / "postmaster.pid").read_text().splitlines()
    except FileNotFoundError:
        return []


def _chown_to_nobody(folder: Path) -> None:
    """PostgreSQL refuses to run as root, so a cluster that root made, or restored from a copy, goes to `nobody`."""
    if os.geteuid() != 0 or folder.stat().st_uid != 0:
        return
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise Unavailable("PostgreSQL cannot run as root and there is no user `nobody`; use another user.") from None
    # The folder itself goes last: its owner is the sign that the job is done.
    for path in (*folder.rglob("*"), folder.resolve()):
        os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
