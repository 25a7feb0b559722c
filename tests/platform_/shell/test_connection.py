"""How the commands find a server, what they never send where, and how they start and stop."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from click.testing import CliRunner
from django.db import transaction

from keepwell.client import attempts
from keepwell.workspaces.projects.authentication import authenticate
from keepwell.workspaces.projects.first_start import shell_key
from keepwell.workspaces.projects.keys import revoke_key
from keepwell.workspaces.projects.lookup import ensure_project
from keepwell.workspaces.projects.models import Project
from keepwell_platform.cli import main, mcp_bridge
from keepwell_platform.cli.commands import COMMANDS
from keepwell_platform.cli.shell import api_client
from keepwell_platform.cli.shell.connection import Connection
from keepwell_platform.embedded.locks import lock
from tests.live import KEEPWELL, free_port

HEAVY = {"django", "celery", "numpy", "onnxruntime", "psycopg", "spacy", "pydantic", "httpcore2"}


@pytest.fixture
def stranger():
    """Another program's server. `heard` lists the Authorization header of each request."""
    heard = []

    class Greet(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

        def do_POST(self):
            self.do_GET()

        def log_message(self, *_):
            """Keeps the test's output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Greet) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", heard=heard)
        server.shutdown()


def checks(shell, *options, **more):
    return {one["check"]: one for one in json.loads(shell.bare("doctor", "--json", *options, **more).stdout)["checks"]}


def test_either_variable_alone_or_both_reach_the_server(shell, offline, live):
    shell("stats", KEEPWELL_URL=f"http://localhost:{live.port}/v1/")
    shell("stats", KEEPWELL_API_KEY=f"{live.first_key}\n")
    offline("stats", KEEPWELL_URL=live.url, KEEPWELL_API_KEY=live.first_key)

    assert "Set KEEPWELL_API_KEY" in shell("stats", KEEPWELL_API_KEY="kw_wrong", expect=4).stderr
    assert "KEEPWELL_URL must be" in shell("stats", KEEPWELL_URL="localhost:80", expect=2).stderr
    assert "`keepwell up`" in offline("stats", KEEPWELL_API_KEY=live.first_key, expect=5).stderr


def test_the_local_key_goes_to_no_other_address_and_through_no_proxy(shell, stranger):
    assert shell.json("stats", KEEPWELL_URL=stranger.url, expect=4)["error"]["code"] == "key_required"
    shell("stats", http_proxy=stranger.url, all_proxy=stranger.url, no_proxy="", NO_PROXY="")

    assert stranger.heard == []
    assert "is not Keepwell" in shell("stats", KEEPWELL_URL=stranger.url, KEEPWELL_API_KEY="kw_1", expect=5).stderr


def test_nothing_is_sent_to_whoever_has_the_port_of_a_server_that_died(offline, live, stranger, tmp_path, monkeypatch):
    shutil.copy(live.data_dir / "shell_key", tmp_path)
    (tmp_path / "address").write_text(stranger.url)
    monkeypatch.setenv("KEEPWELL_DATA_DIR", str(tmp_path))

    # Everything was killed, and the stranger even has the web server's process id.
    (tmp_path / "processes.json").write_text(json.dumps({"web": {"pid": os.getpid()}}))
    offline("stats", expect=5)
    offline("stats", KEEPWELL_URL=stranger.url, expect=4)
    # `keepwell up` runs, but its web server has lost the port.
    shutil.copy(live.data_dir / "processes.json", tmp_path)
    with lock("serving"):
        offline("stats", expect=5)

    assert stranger.heard == []


def test_a_connection_that_was_local_sends_nothing_once_the_port_is_someone_elses(live, stranger, monkeypatch):
    monkeypatch.setenv("KEEPWELL_DATA_DIR", str(live.data_dir))
    for module in (mcp_bridge, api_client):
        monkeypatch.setattr(module, "find", lambda: Connection(stranger.url, "kw_local", local=True))
    monkeypatch.setattr(attempts, "_FIRST_PAUSE", 0)

    for command in ("mcp", "stats"):
        assert "it has stopped" in CliRunner().invoke(main, [command]).stderr
    assert stranger.heard == []


def test_the_local_key_is_kept_until_it_is_revoked_and_no_project_is_made_for_it(database):
    project = ensure_project("default", "default")
    key = shell_key("")

    assert (shell_key(key), authenticate(key).role) == (key, "admin")
    assert authenticate(key).teammate
    revoke_key(key)
    assert authenticate(shell_key(key)).project_id == project.id
    with transaction.atomic():
        Project.objects.filter(id=project.id).update(name="gone")
        assert shell_key(key) is None
        transaction.set_rollback(True)


def test_doctor_passes_a_sound_server_and_notices_a_worker_that_takes_no_jobs(shell, live):
    found = checks(shell)
    assert {one["status"] for name, one in found.items() if name != "disk"} == {"ok"}

    worker = live.child("worker")
    worker.suspend()
    try:
        found = checks(shell, "--timeout", "1", expect=1)
    finally:
        worker.resume()
    assert [found[name]["status"] for name in ("key", "worker", "models")] == ["ok", "failed", "skipped"]


def test_doctor_says_what_to_do_about_each_failure(shell, offline, tmp_path):
    nothing = checks(offline, expect=1, KEEPWELL_DATA_DIR=str(tmp_path / "none"))
    elsewhere = checks(offline, expect=1, KEEPWELL_URL=f"http://127.0.0.1:{free_port()}")

    assert all("`keepwell up`" in nothing[name]["detail"] for name in ("data folder", "server"))
    assert not (tmp_path / "none").exists()
    assert (elsewhere["disk"]["status"], "check KEEPWELL_URL" in elsewhere["server"]["detail"]) == ("skipped", True)
    assert "keepwell keys create" in checks(shell, expect=1, KEEPWELL_API_KEY="kw_wrong")["key"]["detail"]


def test_no_help_and_no_client_command_loads_django_numpy_or_a_model(shell, live, tmp_path):
    (tmp_path / "chat.json").write_text('[{"role": "user", "content": "Hello."}]')
    runs = [["--help"], *([name, "--help"] for name in COMMANDS), ["doctor"], ["history", "none"]]
    used = (["remember", "Hi."], ["recall", "Hi."], ["ingest", str(tmp_path)], ["stats"], ["forget", "--all", "-y"])
    runs += [[*one, *shell.user] for one in used]
    code = f"""
import sys
from keepwell_platform.cli import main
print(*(main(run, standalone_mode=False) or 0 for run in {runs!r}), file=sys.stderr)
print(*sys.modules, file=sys.stderr)"""

    *_, statuses, loaded = live.run("-c", code, command=[sys.executable, "-P"]).stderr.splitlines()

    assert [run for run, status in zip(runs, statuses.split(), strict=True) if status != "0"] == [["history", "none"]]
    assert not HEAVY & set(loaded.split())


def test_a_closed_pipe_ends_a_command_quietly(live):
    reading, writing = os.pipe()
    os.close(reading)

    done = subprocess.run([*KEEPWELL, "stats", "--json"], env=live.env, stdout=writing, stderr=subprocess.PIPE)

    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


def test_ctrl_c_while_a_server_is_silent_is_status_130(live):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = live.env | {"KEEPWELL_URL": f"http://127.0.0.1:{silent.getsockname()[1]}", "KEEPWELL_API_KEY": "kw_1"}
        silent.settimeout(60)
        with (
            subprocess.Popen(
                [*KEEPWELL, "stats", "--json"],
                env=env,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
            ) as command,
            silent.accept()[0],
        ):
            command.send_signal(signal.SIGINT)
            printed, complaint = command.communicate(timeout=60)

    assert (command.returncode, json.loads(printed)["error"]["code"], complaint) == (130, "interrupted", b"")
