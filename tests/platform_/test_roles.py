"""`keepwell migrate`, `web`, `worker` and `scheduler`, each a process of its own."""

import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from click.testing import CliRunner

from keepwell.core.errors import Invalid
from keepwell_platform import services
from keepwell_platform.celery import app
from keepwell_platform.cli import main
from keepwell_platform.scheduling import SoleScheduler
from tests.live import PATIENCE, Server, eventually

SECRET = secrets.token_urlsafe(50)


@pytest.mark.parametrize("command", ["migrate", "web", "worker", "scheduler"])
def test_a_missing_database_or_secret_key_stops_the_start_in_one_sentence(command, tmp_path):
    embedded = CliRunner().invoke(main, [command])
    keyless = CliRunner().invoke(main, [command], env={"KEEPWELL_DATABASE_URL": f"postgresql:///keep?host={tmp_path}"})

    assert (embedded.exit_code, keyless.exit_code) == (1, 1)
    assert embedded.stderr.startswith("This command needs KEEPWELL_DATABASE_URL;")
    assert keyless.stderr == "Set KEEPWELL_SECRET_KEY to 50 or more random characters, the same for every process.\n"


@pytest.mark.parametrize("queues", ["", "bulk,", "celery"])
def test_an_unknown_queue_is_refused(queues):
    done = CliRunner().invoke(main, ["worker", "--queues", queues])

    assert done.exit_code == 2
    assert "interactive, bulk, deliveries" in done.stderr


def test_an_unknown_broker_is_refused_without_quoting_its_password(monkeypatch):
    monkeypatch.setenv("KEEPWELL_BROKER_URL", "valkey://:hunter2@127.0.0.1")

    with pytest.raises(Invalid, match="must start with redis://") as refusal:
        services.broker()
    assert "hunter2" not in refusal.value.detail


def test_the_roles_serve_together_and_a_worker_takes_only_its_own_queues(outside_url):
    env = {"KEEPWELL_DATABASE_URL": outside_url, "KEEPWELL_SECRET_KEY": SECRET}
    with closing(Server(env=env)) as server, ExitStack() as running:
        early = server.run("web", "--port", str(server.port))
        assert early.returncode == 1
        assert early.stderr == "The database has pending migrations; run `keepwell migrate` first.\n"

        with ThreadPoolExecutor(2) as threads:
            both = list(threads.map(server.run, ["migrate"] * 2))
        assert [done.returncode for done in both] == [0, 0], both
        assert sum("Migrated the shared tables." in done.stdout for done in both) == 1

        for role in (["web", "--port", str(server.port)], ["worker", "--queues", "interactive"]):
            command = [*server.command, *role]
            process = subprocess.Popen(command, env=server.env, cwd=server.working_dir, stdout=subprocess.PIPE)
            running.callback(process.stdout.close)
            running.callback(process.wait, PATIENCE)
            running.callback(process.terminate)
        server.first_key = server.make_key("acme", "bot", "--role", "admin")
        eventually(server.is_ready)
        # A worker resends waiting jobs as it starts, so it must be up before the export is queued.
        probe = server.call("POST", "/v1/probes").json["id"]
        assert server.call("GET", f"/v1/operations/{probe}?wait=90").json["status"] == "succeeded"

        export = server.call("POST", "/v1/exports", {}).json["id"]
        said = {"messages": [{"role": "user", "content": "I own goats."}], "user_id": "ada", "infer": False}
        assert server.call("POST", "/v1/messages?wait=90", said).json["status"] == "succeeded"
        assert server.call("GET", f"/v1/operations/{export}").json["status"] == "pending"
        with server.connect() as database:
            assert database.execute("SELECT count(*) FROM pgmq.q_bulk").fetchone() == (1,)
        assert not server.data_dir.exists()

        process.terminate()
        assert (process.communicate(timeout=PATIENCE)[0], process.returncode) == (b"", 0)


def test_a_second_scheduler_stands_by_until_the_first_has_gone(database):
    class Listing(SoleScheduler):
        producer = None

        def apply_entry(self, entry, producer=None):
            sent.append((self, entry.name))

    app.loader.import_default_modules()
    app.finalize()
    sent = []
    with closing(Listing(app)) as second:
        with closing(Listing(app)) as first:

            def hourly_task_is_sent():
                first.tick()
                second.tick()
                return (first, "keepwell.expire_exports") in sent

            eventually(hourly_task_is_sent, seconds=30)
            assert {sender for sender, _ in sent} == {first}

        eventually(lambda: second.tick() is not None and sent[-1][0] is second)


def test_a_production_configuration_passes_the_deployment_check():
    env = {"KEEPWELL_PUBLIC_URL": "https://memory.example.com", "KEEPWELL_SECRET_KEY": SECRET}
    with closing(Server(env=env)) as server:
        done = server.run("check", "--deploy", "--fail-level", "WARNING", command=(sys.executable, "-m", "django"))

    assert done.returncode == 0, done.stderr
