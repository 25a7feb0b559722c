"""Checks an installed `keepwell` from an empty folder: `python -m tests.platform_.installed PATH`."""

import re
import sys

from tests.live import Server


def check(program):
    with Server(command=[program]) as server:
        stored = server.call("POST", "/v1/memories", {"text": "Ada keeps bees.", "user_id": "ada"})
        assert stored.status == 201, stored.text
        found = server.call("POST", "/v1/search", {"query": "Who has a hive?", "user_id": "ada"})
        assert [result["id"] for result in found.json["results"]] == [stored.json["id"]]

        messages = {"messages": [{"role": "user", "content": "I moved to Leeds."}], "user_id": "ada"}
        assert server.call("POST", "/v1/messages?wait=60", messages).json["status"] == "succeeded"

        page = server.call("GET", "/docs")
        linked = re.findall(r'(?:src|href)="([^"]+)"', page.text)
        assert page.status == 200
        assert any(path.startswith("/static/") for path in linked), linked
        for path in [*linked, "/openapi.json"]:
            assert path.startswith("/"), f"{path} is not served by Keepwell"
            assert server.call("GET", path).status == 200, path

        assert server.stop() == 0
        assert not list(server.working_dir.iterdir())
    print(f"{program} starts, stores, finds and serves its reference page.")


if __name__ == "__main__":
    check(sys.argv[1])
