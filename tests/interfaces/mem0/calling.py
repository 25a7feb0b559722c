"""Speaks Mem0's protocol to this process, as the holder of one key."""

import json
from urllib.parse import urlencode

from django.test import Client


class Mem0:
    def __init__(self, caller):
        self.rest = caller

    def request(self, method, path, body=None, *, headers=None, **query):
        return Client().generic(
            method,
            f"/mem0{path}?{urlencode(query, doseq=False)}" if query else f"/mem0{path}",
            body if isinstance(body, bytes) else "" if body is None else json.dumps(body),
            content_type="application/json",
            headers={"Authorization": f"Token {self.rest.secret}", **(headers or {})},
        )

    def call(self, method, path, body=None, *, expect=200, **options):
        response = self.request(method, path, body, **options)
        assert (response.status_code, response["Content-Type"]) == (expect, "application/json"), response.content
        return response.json()

    def add(self, *said, expect=200, **options):
        messages = [{"role": "user", "content": one} if isinstance(one, str) else one for one in said]
        return self.call("POST", "/v3/memories/add/", {"messages": messages, **options}, expect=expect)

    def store(self, text, **options):
        """Returns the memory's id."""
        return self.add(text, infer=False, **options)["results"][0]["id"]

    def infer(self, *said, **options):
        """Returns the finished event."""
        return self.call("GET", f"/v1/event/{self.add(*said, **options)['event_id']}/")

    def get(self, memory_id, **options):
        return self.call("GET", f"/v1/memories/{memory_id}/", **options)

    def all(self, filters, **options):
        return self.call("POST", "/v3/memories/", {"filters": filters, **options})["results"]

    def search(self, query, filters, **options):
        return self.call("POST", "/v3/memories/search/", {"query": query, "filters": filters, **options})["results"]

    def delete_all(self, **query):
        return self.call("DELETE", "/v1/memories/", **query)


def texts(memories):
    return sorted(memory["memory"] for memory in memories)
