"""Stopping, crashing and starting again. The tests share a data folder whose path is too long for a socket."""

import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from tests.live import READY, Server, alive, eventually


@pytest.fixture(scope="module")
def after_a_failed_first_start():
    """A server, and what its first start printed. That start made the key, then found its port taken."""
    with closing(Server(data="Zoë's data, " + "long " * 30 + "path")) as server:
        # A user's own files must not be imported in place of our dependencies.
        for name in ("numpy", "django", "celery", "onnxruntime"):
            (server.working_dir / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
        server.launch()
        eventually((server.data_dir / "database.lock").exists)
        with socket.create_server(("127.0.0.1", server.port)):
            assert server.process.wait(300) == 1
        failure = server.output
        yield server.start(), failure


@pytest.fixture
def server(after_a_failed_first_start):
    server, _ = after_a_failed_first_start
    return server if server.process.poll() is None else server.start()


def remember(server, user_id):
    stored = server.call("POST", "/v1/memories", {"text": "Ada keeps bees.", "user_id": user_id})
    assert stored.status == 201
    return stored.json["id"]


def recall(server, user_id):
    found = server.call("POST", "/v1/search", {"query": "bees", "user_id": user_id})
    return [result["id"] for result in found.json["results"]]


def test_the_first_key_survives_a_start_that_fails_after_making_it(after_a_failed_first_start, server):
    _, failure = after_a_failed_first_start

    assert failure.endswith(f"Port {server.port} is already in use; choose another with --port.\n")
    assert "kw_" not in failure
    assert server.call("GET", "/v1/memories?user_id=ada").status == 200


def test_ctrl_c_stops_every_process_and_the_next_start_downloads_nothing(server, broken_mirror):
    memory = remember(server, "stopped")
    processes = server.processes()

    assert server.stop(signal.SIGINT) == 0
    assert [process for process in processes if alive(process)] == []

    server.start(broken_mirror.env)
    assert recall(server, "stopped") == [memory]
    assert broken_mirror.asked == []
    _invitation, link, ready = filter(None, server.output.splitlines())
    assert link.startswith(f"  {server.url}/accounts/link/")
    assert ready.startswith(READY)


def suspend_between_transactions(server):
    """A worker that is stopped inside a transaction keeps its locks, and a write could wait for them."""
    worker = server.child("worker")
    worker.suspend()
    with server.connect() as database:
        [busy] = database.execute(
            "SELECT count(*) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND xact_start IS NOT NULL AND pid <> pg_backend_pid()"
        ).fetchone()
    if busy:
        worker.resume()
    return not busy


def test_nothing_is_lost_when_everything_is_killed(server):
    memory = remember(server, "killed")
    messages = {"messages": [{"role": "user", "content": "I moved to Leeds."}], "user_id": "queued"}
    eventually(lambda: suspend_between_transactions(server))
    operation = server.call("POST", "/v1/messages", messages).json["id"]

    server.kill_everything()
    server.start()

    assert recall(server, "killed") == [memory]
    assert server.call("GET", f"/v1/operations/{operation}?wait=90").json["status"] == "succeeded"


def test_a_killed_supervisor_leaves_nothing_in_the_way_of_the_next(server):
    memory = remember(server, "orphaned")
    processes = server.processes()

    server.stop(signal.SIGKILL)
    server.start()

    assert recall(server, "orphaned") == [memory]
    assert [process for process in processes if alive(process)] == []


def test_after_sigterm_commands_run_the_database_for_as_long_as_they_need_it(server):
    processes = server.processes()
    assert server.stop(signal.SIGTERM) == 0
    assert [process for process in processes if alive(process)] == []
    manage = (sys.executable, str(Path(__file__).parents[2] / "manage.py"))

    def make_key(workspace):
        done = server.run("keys", "create", "--workspace", workspace, "--project", "default", "--create")
        assert done.returncode == 0, done.stderr
        return done.stdout

    with ThreadPoolExecutor() as threads:
        keys = list(threads.map(make_key, ["north", "south"]))
    counted = server.run("shell", "--verbosity", "0", "--command", "print(Key.objects.count())", command=manage)

    assert [key[:3] for key in keys] == ["kw_", "kw_"]
    assert counted.stdout == "4\n", counted.stderr
    assert not (server.data_dir / "postgres" / "postmaster.pid").exists()
