"""What an operator runs beside Keepwell: PostgreSQL, PgBouncer in transaction mode, and Valkey or Redis."""

import os
import secrets
import shutil
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import psycopg

from keepwell_platform.embedded.binaries import postgres_bin
from tests.proofs.parts import HOST, Failed, Part, free_port, listening, unprivileged

# Fewer than the clients have, so that every server connection keeps changing hands.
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

    def parts(self) -> list[Part]:
        return [self._database(), self._pooler(), self._broker()]

    def _url(self, port: int) -> str:
        return f"postgresql://keepwell:{self.password}@{HOST}:{port}/postgres"

    def _database(self) -> Part:
        home = self._home("database", password=self.password)
        programs = postgres_bin()
        options = "--encoding=UTF8 --locale=C.UTF-8 --username=keepwell --auth=scram-sha-256 --pwfile=password data"
        subprocess.run(
            [programs / "initdb", *options.split()], cwd=home, check=True, capture_output=True, **unprivileged()
        )
        options = f"-D {home / 'data'} -h {HOST} -p {self.database_port} --unix_socket_directories="
        command = [str(programs / "postgres"), *options.split()]
        return Part("database", command, home, {}, self._accepts_queries, signal.SIGINT, unprivileged())

    def _accepts_queries(self) -> bool:
        try:
            psycopg.connect(self._url(self.database_port)).close()
        except psycopg.OperationalError:
            return False
        return True

    def _pooler(self) -> Part:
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
        return Part("pooler", command, home, {}, lambda: listening(self.pooler_port), identity=unprivileged())

    def _broker(self) -> Part:
        # Nothing is saved, so a kill loses every queued job.
        settings = f'bind {HOST}\nport {self.broker_port}\nrequirepass {self.password}\nsave ""\n'
        home = self._home("broker", settings=settings)
        command = [_program("valkey-server", "redis-server"), str(home / "settings")]
        return Part("broker", command, home, {}, lambda: listening(self.broker_port))

    def _home(self, name: str, **files: str) -> Path:
        home = self.folder / name
        home.mkdir(mode=0o700)
        for file, text in files.items():
            (home / file).write_text(text)
        if owner := unprivileged():
            for path in (home, *home.iterdir()):
                os.chown(path, owner["user"], owner["group"])
        return home


def _program(*names: str) -> str:
    for name in names:
        if found := shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin"):
            return found
    raise Failed(f"This needs {' or '.join(names)} on PATH.")
