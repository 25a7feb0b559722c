"""A start that cannot work says why in one sentence."""

import os
import socket
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from keepwell_platform.embedded.binaries import postgres_bin
from tests.live import Server


@pytest.fixture
def server():
    with closing(Server()) as unstarted:
        yield unstarted


def refusal(server, env=None):
    done = server.run("up", "--port", str(server.port), env=env)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    assert not (server.data_dir / "postgres" / "postmaster.pid").exists()
    return [line for line in done.stderr.splitlines() if not line.startswith("Downloading")]


def test_a_busy_port(server):
    with socket.create_server(("127.0.0.1", server.port)):
        assert refusal(server) == [f"Port {server.port} is already in use; choose another with --port."]


def test_a_failed_download_of_postgresql(server, broken_mirror):
    # Open to all, or else root would turn to the system's cache, which may be full already.
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        Path(cache).chmod(0o755)
        [sentence] = refusal(server, {**broken_mirror.env, "KEEPWELL_CACHE_DIR": cache, "KEEPWELL_POSTGRES_BIN": ""})

    assert sentence.startswith("PostgreSQL could not be downloaded (")
    assert broken_mirror.asked


def test_a_failed_download_of_a_model(server, broken_mirror):
    folders = {"KEEPWELL_CACHE_DIR": str(server.folder / "cache"), "KEEPWELL_POSTGRES_BIN": str(postgres_bin())}

    [sentence] = refusal(server, broken_mirror.env | folders)

    assert sentence.startswith("The model intfloat/e5-small-v2 could not be downloaded")
    assert broken_mirror.asked


def test_an_outside_database_that_is_down_without_quoting_its_password(server):
    [sentence] = refusal(server, {"KEEPWELL_DATABASE_URL": f"postgresql://ada:hunter2@/keep?host={server.folder}"})

    assert sentence.startswith("The database that KEEPWELL_DATABASE_URL names cannot be reached")
    assert "hunter2" not in sentence


def test_a_data_folder_that_cannot_be_made(server):
    [sentence] = refusal(server, {"KEEPWELL_DATA_DIR": f"{os.devnull}/data"})

    assert sentence.startswith(f"The data folder {os.devnull}/data cannot be made")


def test_a_command_before_any_start_says_to_start_first(server):
    done = server.run("keys", "create", "--workspace", "acme", "--project", "bot", "--create")

    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == (
        f"There is no database in {server.data_dir}; run `keepwell up` first, or set KEEPWELL_DATA_DIR.\n"
    )
