"""Calls the API in this process, as the holder of one key."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from uuid import uuid4

from django.db import connection
from django.test import Client

from keepwell.workspaces.projects.authentication import authenticate
from keepwell.workspaces.projects.keys import NewKey, create_key
from keepwell.workspaces.projects.lookup import ensure_project
from keepwell.workspaces.tenants.context import in_workspace


class Team:
    """A new project, and a way to get keys for it."""

    def __init__(self, workspace="acme"):
        self.project = ensure_project(workspace, uuid4().hex)
        self.workspace = workspace

    def key(self, role="agent", **options):
        return Caller(create_key(self.project, NewKey(role=role, **options))[1])

    def inside(self):
        return in_workspace(self.project.workspace_id)


class Caller:
    def __init__(self, secret):
        self.secret = secret

    @property
    def actor(self):
        return authenticate(self.secret)

    def request(self, method, path, body=None, *, headers=None, **query):
        """`body` is sent as JSON, unless it is bytes."""
        query = {name: json.dumps(value) if isinstance(value, dict) else value for name, value in query.items()}
        return Client().generic(
            method,
            f"/v1{path}?{urlencode(query)}" if query else f"/v1{path}",
            body if isinstance(body, bytes) else "" if body is None else json.dumps(body),
            content_type="application/json",
            headers={"Authorization": f"Bearer {self.secret}", **(headers or {})},
        )

    def call(self, method, path, body=None, *, expect=(200, 201, 202), **options):
        response = self.request(method, path, body, **options)
        assert response.status_code in ([expect] if isinstance(expect, int) else expect), response.getvalue()[:2000]
        return response.json()

    def get(self, path, **options):
        return self.call("GET", path, **options)

    def post(self, path, body=None, **options):
        return self.call("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.call("PUT", path, body, **options)

    def patch(self, path, body=None, **options):
        return self.call("PATCH", path, body, **options)

    def delete(self, path, **options):
        return self.call("DELETE", path, **options)

    def store(self, text, *, expect=(200, 201), **fields):
        return self.post("/memories", {"text": text, **_scoped(fields)}, expect=expect)

    def say(self, *messages, **fields):
        """Posts messages, of which a string is the user's, and returns the succeeded operation."""
        messages = [{"role": "user", "content": one} if isinstance(one, str) else one for one in messages]
        operation = self.post("/messages", {"messages": messages, **_scoped(fields)}, wait=30, expect=202)
        assert operation["status"] == "succeeded", operation
        return operation

    def search(self, query, **fields):
        return self.post("/search", {"query": query, **_scoped(fields)}, expect=200)["results"]

    def memories(self, **query):
        return self.all("/memories", **query)

    def all(self, path, **query):
        found = []
        query = {"limit": 200, **query}
        while True:
            page = self.get(path, **query)
            found += page["results"]
            if not page["next_cursor"]:
                return found
            query["cursor"] = page["next_cursor"]


def texts(records):
    return sorted(record["text"] for record in records)


def in_parallel(work, items):
    def alone(item):
        try:
            return work(item)
        finally:
            connection.close()

    items = list(items)
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(alone, items))


def _scoped(fields):
    """The user is u1, unless the fields name a scope."""
    return fields if fields.keys() & {"user_id", "agent_id", "run_id", "shared"} else {"user_id": "u1", **fields}
