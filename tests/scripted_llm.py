"""A server on loopback that plays an OpenAI-compatible chat endpoint."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from keepwell.language.inference.chat import Chat, ChatEndpoint


@dataclass
class Reply:
    status: int = 200
    body: object = b""
    headers: dict = field(default_factory=dict)
    trickle: bool = False
    """Sends a space now and then, and never finishes."""


@dataclass
class Request:
    path: str
    headers: object
    body: dict

    @property
    def system(self):
        return self.body["messages"][0]["content"]

    @property
    def data(self):
        return json.loads(self.body["messages"][1]["content"])

    @property
    def prompt(self):
        """Its name, while the client still sends a schema."""
        return self.body.get("response_format", {}).get("json_schema", {}).get("name")


def answer(content, finish_reason="stop"):
    """A completion that costs 100 tokens in and 10 out. Anything but a string is sent as JSON."""
    message = {"role": "assistant", "content": content if isinstance(content, str) else json.dumps(content)}
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return Reply(body={"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage})


def refusal(status, message="no", wait="0"):
    return Reply(status, {"error": {"message": message}}, {"Retry-After": wait} if wait else {})


class ScriptedLlm(ThreadingHTTPServer):
    """Gives what is in `script`, then `always`. Each is a Reply, an answer's content, or a function of the Request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = deque()
        self.always = {"facts": [], "relations": []}
        self.requests = []
        self.stopped = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def will(self, *replies):
        self.script.extend(replies)

    def chat(self, **options):
        return Chat(ChatEndpoint(**{"url": self.url, "model": "scripted", "public_only": False, **options}))

    def stop(self):
        self.stopped.set()
        self.shutdown()
        self.server_close()

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.script.popleft() if self.script else self.always
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else answer(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        reply = self.server.reply_to(Request(self.path, self.headers, body))
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        length = {} if reply.trickle else {"Content-Length": len(content)}
        for name, value in {"Content-Type": "application/json", **length, **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        try:
            self.wfile.write(content)
            while reply.trickle and not self.server.stopped.wait(0.02):
                self.wfile.write(b" ")
        except ConnectionError:
            pass  # the client has given up

    def log_message(self, *arguments):
        """Keeps requests out of the test's output."""


@pytest.fixture
def llm(settings):
    """A scripted LLM, set as the server's."""
    server = ScriptedLlm()
    settings.LLM_URL = server.url
    settings.LLM_MODEL = "scripted"
    settings.LLM_API_KEY = "key-of-the-server"
    yield server
    server.stop()


@pytest.fixture
def other_llm():
    server = ScriptedLlm()
    yield server
    server.stop()
