"""Ending what a killed supervisor left, on systems that do not do it themselves."""

import json
import signal
import subprocess
import sys

import psutil
import pytest

from keepwell_platform import folders
from keepwell_platform.embedded import supervisor


@pytest.fixture
def sleeper(tmp_path, monkeypatch):
    monkeypatch.setenv("KEEPWELL_DATA_DIR", str(tmp_path))
    with subprocess.Popen([sys.executable, "-c", "import time; time.sleep(300)"]) as process:
        supervisor.Supervisor().start(supervisor.Service("web", lambda: process))
        yield process
        process.kill()


def test_a_recorded_process_is_ended(sleeper):
    supervisor.end_orphans()

    assert sleeper.poll() == -signal.SIGTERM


def test_a_stranger_with_a_recorded_process_id_is_left_alone(sleeper):
    recorded = json.loads(folders.processes_file().read_text())
    recorded["web"]["created"] = psutil.Process(sleeper.pid).create_time() - 60
    folders.processes_file().write_text(json.dumps(recorded))

    supervisor.end_orphans()

    assert sleeper.poll() is None
