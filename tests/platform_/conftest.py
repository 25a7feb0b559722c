"""A download server that is out of order, and a database that someone else runs."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from keepwell_platform import folders, services
from keepwell_platform.embedded import ROLE


@pytest.fixture
def broken_mirror():
    """`env` sends every download there, and `asked` lists what was asked for."""
    asked = []

    class Refuse(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(400)

        def do_HEAD(self):
            self.do_GET()

        def log_message(self, *_):
            """Keeps the test's output quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        yield SimpleNamespace(env={"HF_ENDPOINT": url, "KEEPWELL_CONDA_CHANNEL": f"{url}/channel"}, asked=asked)
        server.shutdown()


@pytest.fixture
def outside_url():
    with services.connect() as cluster:
        cluster.autocommit = True
        cluster.execute("CREATE DATABASE outside")
        yield f"postgresql://{ROLE}@/outside?host={quote(str(folders.socket_dir()))}"
        cluster.execute("DROP DATABASE outside WITH (FORCE)")
