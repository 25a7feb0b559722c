"""Callers whose bytes travel slowly, or stop coming."""

import asyncio
from contextlib import ExitStack

import pytest
from django.db import connection

from keepwell_platform.asgi import application
from tests.interfaces.dashboard.visitors import Visitor
from tests.interfaces.mcp.hosts import IN_PROCESS, http

TOKEN = "a" * 32
FORM = "application/x-www-form-urlencoded"


def test_no_interface_holds_a_connection_while_a_body_arrives(team, admin):
    visitor = Visitor(team)
    meanwhile = {}
    cookies = f"keepwell_csrf={TOKEN}; keepwell_session={visitor.client.cookies['keepwell_session'].value}"
    posts = [
        ("POST", "/v1/search", "application/json"),
        ("POST", "/v1/imports", "text/csv"),
        ("PUT", "/v1/documents/notes", "multipart/form-data; boundary=b"),
        ("POST", "/mem0/v3/memories/search/", "application/json"),
        ("POST", "/mcp", "application/json"),
        ("POST", visitor.url("create_key"), FORM),
        ("POST", "/accounts/workspaces/new/", FORM),
    ]

    async def send_all():
        async with http(admin.secret) as client:

            async def slow_body(path):
                meanwhile[path] = (await client.get(f"{IN_PROCESS}/v1/memories")).status_code
                yield b"{}"

            for method, path, media_type in posts:
                headers = {"Content-Type": media_type, "Content-Length": "2", "Cookie": cookies}
                await client.request(method, IN_PROCESS + path, content=slow_body(path), headers=headers)

    connection.close()
    with ExitStack() as all_but_one:
        for _ in range(connection.pool.max_size - 1):
            all_but_one.enter_context(connection.pool.connection())
        asyncio.run(send_all())

    assert meanwhile == {path: 200 for _, path, _ in posts}


def test_no_connection_is_held_while_a_file_leaves(admin):
    admin.put("/documents/notes", {"text": "The keys are under the mat.", "user_id": "u1"})

    response = admin.request("GET", "/document-originals/notes", user_id="u1")

    assert connection.connection is None
    assert response.getvalue() == b"The keys are under the mat."


@pytest.mark.parametrize("framing", [(b"content-length", b"100"), (b"transfer-encoding", b"chunked")])
@pytest.mark.parametrize(("path", "part"), [("/v1/keys", b""), ("/v1/imports", b'{"text": "Hi.", "user_id": "u1"}\n')])
def test_a_body_that_is_cut_off_is_not_taken_for_a_whole_one(admin, path, part, framing):
    headers = [(b"host", b"localhost"), (b"authorization", f"Bearer {admin.secret}".encode()), framing]
    scope = {"type": "http", "http_version": "1.1", "method": "POST", "path": path, "query_string": b""}
    unread = [{"type": "http.request", "body": part, "more_body": True}]
    replies = asyncio.Queue()

    async def receive():
        return unread.pop() if unread else {"type": "http.disconnect"}

    asyncio.run(application(scope | {"headers": headers}, receive, replies.put))

    assert replies.get_nowait()["status"] == 400
    assert len(admin.all("/keys")) == 1
    assert admin.all("/operations") == []


def test_a_body_that_stops_coming_is_given_up(admin, monkeypatch):
    monkeypatch.setattr("keepwell_platform.wsgi_adapter.SILENCE_SECONDS", 0.05)

    async def stalled():
        yield b"{"
        await asyncio.Event().wait()

    async def send():
        async with http(admin.secret) as client:
            return await client.post(f"{IN_PROCESS}/v1/keys", content=stalled(), headers={"Content-Length": "2"})

    assert asyncio.run(send()).status_code == 400
