"""Serves the real application from a thread of this process."""

import threading
from contextlib import contextmanager

import uvicorn

from keepwell_platform.asgi import application
from tests.live import eventually


@contextmanager
def serving(port):
    """A web server on the tests' database, which is quick to stop and start."""
    server = uvicorn.Server(uvicorn.Config(application, port=port, lifespan="off", log_config=None))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        yield
    finally:
        server.should_exit = True
        thread.join()
