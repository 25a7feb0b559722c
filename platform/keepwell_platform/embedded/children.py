"""What runs in each Python process that `keepwell up` starts. Each imports only what it needs."""

import os
import subprocess
import sys
from collections.abc import Callable

from keepwell_platform import process_settings
from keepwell_platform.cli.failures import plain_failures
from keepwell_platform.embedded import database_is_embedded
from keepwell_platform.embedded.processes import Child, dying_with_parent
from keepwell_platform.env import env_str

HOST = "127.0.0.1"
_CORES = max(2, os.cpu_count() or 1)


def spawn(role: str, *arguments: str) -> Child:
    # A shell that is set up for another project must not redirect our jobs or our settings.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("CELERY_", "DJANGO_"))}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, role, *arguments],
        # glibc otherwise keeps a heap for each thread, and gives little of any back.
        env={"MALLOC_ARENA_MAX": "2", **environment, "CELERY_SKIP_CHECKS": "1"},
        stdin=subprocess.DEVNULL,
        # Logs and progress go to standard error; only Celery's own notices go to standard output.
        stdout=subprocess.DEVNULL,
        # Ctrl-C then reaches only the supervisor, which stops its children in order.
        start_new_session=True,
        preexec_fn=dying_with_parent(),
    )


def prepare() -> None:
    from keepwell_platform.embedded.preparation import prepare_everything

    prepare_everything()


def web(port: str) -> None:
    from keepwell_platform.serving import serve

    _limit_connections(_CORES + 1)
    serve(HOST, int(port))


def worker() -> None:
    from keepwell_platform.scheduling import schedule_within_worker
    from keepwell_platform.working import work

    if port := process_settings.metrics_port():
        os.environ["KEEPWELL_METRICS_PORT"] = str(port + 1)  # the web server has the configured port
    _limit_connections(_CORES // 2)
    schedule_within_worker()
    work()


def _limit_connections(connections: int) -> None:
    """Lowers the default number of connections in use. If everything shares these cores, more would only compete."""
    all_on_this_machine = database_is_embedded() and not env_str("KEEPWELL_EMBEDDING_URL")
    if all_on_this_machine and not env_str("KEEPWELL_DATABASE_POOL_USUAL"):
        os.environ["KEEPWELL_DATABASE_POOL_USUAL"] = str(connections)


_ROLES: dict[str, Callable[..., None]] = {role.__name__: role for role in (prepare, web, worker)}

if __name__ == "__main__":
    with plain_failures():
        _ROLES[sys.argv[1]](*sys.argv[2:])
