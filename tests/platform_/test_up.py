"""What a running `keepwell up` offers, and how it keeps running."""

import http.client
import json
import re
import shlex
import stat
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.live import eventually, free_port

MANAGE = (sys.executable, str(Path(__file__).parents[2] / "manage.py"))


def send_message(server, user_id, text="I moved to Leeds."):
    body = {"messages": [{"role": "user", "content": text}], "user_id": user_id}
    return server.call("POST", "/v1/messages?wait=90", body)


def test_the_printed_curl_lines_store_a_memory_and_find_it(live):
    def paste(line):
        # Taken apart and not run, because the machine need not have curl.
        program, url, *options = shlex.split(line)
        pairs = list(zip(options[::2], options[1::2], strict=True))
        assert (program, [flag for flag, _ in pairs]) == ("curl", ["-H", "-H", "-d"])
        connection = http.client.HTTPConnection("127.0.0.1", live.port)
        headers = dict(value.split(": ") for _, value in pairs[:2])
        connection.request("POST", url.removeprefix(live.url), pairs[2][1], headers)
        return json.load(connection.getresponse())

    stored, found = map(paste, re.findall(r"curl .*", live.output))

    assert found["results"][0]["id"] == stored["id"]


def test_the_data_folder_is_private_and_keeps_no_copy_of_the_key(live):
    entries = [live.data_dir, *live.data_dir.iterdir()]

    assert live.data_dir / "secret_key" in entries
    assert [path.name for path in entries if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert [path.name for path in entries if path.is_file() and live.first_key.encode() in path.read_bytes()] == []


def test_the_only_open_port_is_the_web_servers_on_loopback(live):
    web_side = [live.child(name) for name in ("web", "worker")] + live.processes()[:1]
    sockets = [found for process in web_side for found in process.net_connections()]

    assert [tuple(found.laddr) for found in sockets if found.status == psutil.CONN_LISTEN] == [("127.0.0.1", live.port)]
    with live.connect() as database:
        assert database.execute("SHOW listen_addresses").fetchone() == ("",)


def test_the_supervisor_loads_neither_django_nor_the_models():
    code = "import sys, keepwell_platform.cli.up; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-P", "-c", code], capture_output=True, text=True, check=True).stdout

    assert not {"django", "celery", "numpy", "onnxruntime", "psycopg", "rattler"} & set(loaded.split())


def test_callers_text_and_ids_stay_out_of_the_logs(live):
    assert send_message(live, "quiet-zebra", "The quiet zebra naps.").json["status"] == "succeeded"
    assert live.call("GET", "/v1/memories?user_id=quiet-zebra").status == 200
    assert live.call("GET", "/v1/quiet-zebra").status == 404

    assert "zebra" not in live.output + (live.data_dir / "postgres.log").read_text()


def test_a_second_start_on_the_same_folder_is_refused_in_one_sentence(live):
    second = live.run("up", "--port", str(free_port()))

    assert (second.returncode, second.stdout) == (1, "")
    assert second.stderr == (
        f"Keepwell is already running on {live.data_dir}; stop it, or set KEEPWELL_DATA_DIR to another.\n"
    )
    assert live.is_ready()


def test_manage_py_reaches_the_running_database_with_debug_off(live):
    code = "from django.conf import settings; print(settings.DEBUG, Workspace.objects.filter(name='default').count())"

    done = live.run("shell", "--verbosity", "0", "--command", code, command=MANAGE)

    assert done.stdout == "False 1\n", done.stderr


@pytest.mark.parametrize("name", ["web", "worker", "database"])
def test_a_child_that_dies_is_started_again(live, name):
    live.kill(name)

    eventually(live.is_ready)
    assert f"The {name} process was ended by signal 9; starting it again." in live.output
    assert send_message(live, f"after-{name}").json["status"] == "succeeded"
