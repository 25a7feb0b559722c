"""A download server that is out of order."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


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
