"""What an operator runs beside Keepwell: PostgreSQL, PgBouncer in transaction mode, and Valkey or Redis."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psycopg

from keepwell_platform.embedded.binaries import postgres_bin
from tests.launcher import HOST, Failed, Process, free_port

# The clients have more, so each of PostgreSQL's connections keeps passing from one client to another.
POOLED_CONNECTIONS = 10


@dataclass
class Services:
    folder: Path
    password: str = field(default_factory=secrets.token_hex)
    database_port: int = field(default_factory=free_port)
    pooler_port: int = field(default_factory=free_port)
    broker_port: int = field(default_factory=free_port)

    @property
    def settings(self) -> dict[str, str]:
        return {
            "KEEPWELL_DATABASE_URL": self._url(self.pooler_port),
            "KEEPWELL_DATABASE_DIRECT_URL": self._url(self.database_port),
            "KEEPWELL_BROKER_URL": f"redis://:{self.password}@{HOST}:{self.broker_port}/0",
        }

    def processes(self) -> dict[str, Process]:
        return {"database": self._database(), "pooler": self._pooler(), "broker": self._broker()}

    def _url(self, port: int) -> str:
        return f"postgresql://keepwell:{self.password}@{HOST}:{port}/postgres"

    def _database(self) -> Process:
        home = self._home("database", password=self.password)
        programs = postgres_bin()
        options = "--encoding=UTF8 --locale=C.UTF-8 --username=keepwell --auth=scram-sha-256 --pwfile=password data"
        subprocess.run(
            [programs / "initdb", *options.split()], cwd=home, check=True, capture_output=True, **_unprivileged()
        )
        options = f"-D {home / 'data'} -h {HOST} -p {self.database_port} --unix_socket_directories="
        command = [str(programs / "postgres"), *options.split()]
        return Process(command, home, {}, home / "log", self._accepts_queries, signal.SIGINT, _unprivileged())

    def _accepts_queries(self) -> bool:
        try:
            psycopg.connect(self._url(self.database_port)).close()
        except psycopg.OperationalError:
            return False
        return True

    def _pooler(self) -> Process:
        settings = f"""[databases]
postgres = host={HOST} port={self.database_port}
[pgbouncer]
listen_addr = {HOST}
listen_port = {self.pooler_port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = {POOLED_CONNECTIONS}
max_client_conn = 400
server_round_robin = 1
server_login_retry = 1
"""
        home = self._home("pooler", settings=settings, users=f'"keepwell" "{self.password}"\n')
        command = [_program("pgbouncer"), "settings"]
        return Process(
            command, home, {}, home / "log", lambda: _is_listening(self.pooler_port), popen_options=_unprivileged()
        )

    def _broker(self) -> Process:
        # Nothing is saved, so a kill loses every queued job.
        settings = f'bind {HOST}\nport {self.broker_port}\nrequirepass {self.password}\nsave ""\n'
        home = self._home("broker", settings=settings)
        command = [_program("valkey-server", "redis-server"), str(home / "settings")]
        return Process(command, home, {}, home / "log", lambda: _is_listening(self.broker_port))

    def _home(self, name: str, **files: str) -> Path:
        home = self.folder / name
        home.mkdir(mode=0o700)
        for file, text in files.items():
            (home / file).write_text(text)
        if owner := _unprivileged():
            for path in (home, *home.iterdir()):
                os.chown(path, owner["user"], owner["group"])
        return home


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _unprivileged() -> dict[str, Any]:
    """Returns `Popen`'s options for a program that refuses to run as root."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _program(*names: str) -> str:
    for name in names:
        if found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
            return found
    raise Failed(f"This needs {' or '.join(names)} on PATH.")
