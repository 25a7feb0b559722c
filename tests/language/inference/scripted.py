"""A server on loopback that plays an embeddings endpoint, or a broken hub."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORDS = ("apple", "boat", "cloud")


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    hang: bool = False


def refusal(status, message="no", wait="0.001"):
    return Reply(status, {"error": {"message": message}}, {"Retry-After": wait})


def vectors(*rows):
    return Reply(body={"data": [{"embedding": row} for row in rows]})


class ScriptedServer(ThreadingHTTPServer):
    """Gives the replies in `script`, then `always`; without either, counts WORDS in each input."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        self.always = None
        self.requests = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def inputs(self):
        return [text for request in self.requests for text in request.body["input"]]

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, body):
        if self.script:
            return self.script.popleft()
        if self.always:
            return self.always
        rows = [[text.count(word) * 5 for word in WORDS] + [0.01] for text in body["input"]]
        # Backwards, as only the index says which text a vector belongs to.
        return Reply(body={"data": [{"index": index, "embedding": row} for index, row in enumerate(rows)][::-1]})


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.requests.append(self)
        reply = self.server.reply_to(self.body)
        if reply.hang:
            self.server.stopped.wait()
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **reply.headers,
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_GET = do_HEAD = do_POST = answer  # noqa: N815

    def log_message(self, *arguments):
        """Keeps requests out of the test's output."""
