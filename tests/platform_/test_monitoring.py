"""A real `keepwell up` with JSON logs and metrics: watched, overloaded, and then stopped in the middle of its work."""

import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx2
import psutil
from prometheus_client.parser import text_string_to_metric_families
from psycopg import sql

from keepwell.client import Keepwell
from keepwell.workspaces.tenants.context import schema_of
from tests.live import PATIENCE, Server, eventually, free_port

PLACES = 4
SEARCH = json.dumps({"query": "Who feeds the zebra?", "user_id": "zebra"}).encode()
SAID = {"messages": [{"role": "user", "content": "I feed a zebra."}], "user_id": "zebra", "infer": False}


def free_pair():
    while True:
        with suppress(OSError, OverflowError), socket.create_server(("127.0.0.1", (port := free_port()) + 1)):
            return port


def samples(port, name):
    text = httpx2.get(f"http://127.0.0.1:{port}/metrics", trust_env=False, timeout=PATIENCE).text
    families = text_string_to_metric_families(text)
    return [one for family in families for one in family.samples if one.name == f"keepwell_{name}"]


def value(port, name):
    return sum(one.value for one in samples(port, name))


def half_sent_search(server):
    """It holds a place until its body follows."""
    caller = socket.create_connection(("127.0.0.1", server.port), timeout=PATIENCE)
    head = f"Host: localhost\r\nAuthorization: Bearer {server.first_key}\r\nContent-Length: {len(SEARCH)}"
    caller.sendall(f"POST /v1/search HTTP/1.1\r\n{head}\r\n\r\n".encode())
    return caller


def finish(search):
    search.sendall(SEARCH)
    return int(search.recv(4096).split()[1])


def test_a_server_is_watched_refuses_a_crowd_and_stops_without_losing_work():
    port = free_pair()
    settings = {"LOG_FORMAT": "json", "METRICS_PORT": port, "MAX_REQUESTS": PLACES, "DRAIN_SECONDS": 5}
    env = {f"KEEPWELL_{name}": str(given) for name, given in (settings | {"STOP_SECONDS": 60}).items()}
    with ThreadPoolExecutor() as threads, Server(env=env) as server, ExitStack() as opened:
        # Each process has a listener of its own, on loopback, and the public port has none.
        assert server.call("POST", "/v1/messages?wait=120", SAID).json["status"] == "succeeded"
        eventually(lambda: value(port + 1, "operation_seconds_count"))
        queues = {one.labels["queue"] for one in eventually(lambda: samples(port, "queue_age_seconds"))}
        assert queues == {"interactive", "bulk", "deliveries"}
        assert server.call("GET", "/metrics").status == 404
        listening = {one.laddr for one in server.child("web").net_connections() if one.status == psutil.CONN_LISTEN}
        assert listening == {("127.0.0.1", port), ("127.0.0.1", server.port)}

        # A job is held up, and long polls for it get only half of the places.
        database = opened.enter_context(server.connect())
        [workspace_id] = database.execute("SELECT id FROM tenants_workspace").fetchone()
        table = sql.Identifier(schema_of(workspace_id), "passages_passage")
        database.execute(sql.SQL("LOCK TABLE {} IN SHARE MODE").format(table))
        job = server.call("POST", "/v1/messages", SAID | {"user_id": "zebra 2"}).json["id"]
        eventually(lambda: server.call("GET", f"/v1/operations/{job}").json["status"] == "running")
        eventually(lambda: not value(port, "requests_in_flight"))
        polls = [threads.submit(server.call, "GET", f"/v1/operations/{job}?wait=120") for _ in range(3)]
        eventually(lambda: sum(poll.done() for poll in polls) == 1 and value(port, "requests_in_flight") == 2)

        # The rest fill up, and the client tries again until there is room.
        searches = [opened.enter_context(half_sent_search(server)) for _ in range(2)]
        eventually(lambda: value(port, "requests_in_flight") == PLACES)
        client = opened.enter_context(Keepwell(url=server.url, api_key=server.first_key, retries=20))
        retried = threads.submit(client.request, "GET", f"/v1/operations/{job}")
        eventually(lambda: value(port, "requests_refused_total"))
        assert server.call("GET", "/healthz").status == 200
        assert finish(searches[0]) == 200
        assert retried.result()["id"] == job

        worker = server.child("worker")
        server.process.send_signal(signal.SIGTERM)
        assert [poll.result().json["status"] for poll in polls] == ["running"] * 3
        assert server.call("GET", "/readyz").json["code"] == "stopping"
        eventually(lambda: server.output.count('"message": "Stopping"') == 2)
        assert finish(searches[1]) == 200
        assert worker.is_running()
        database.close()
        assert server.process.wait(PATIENCE) == 0

        logged = [line for line in server.output.splitlines() if line.startswith("{")]
        lines = list(map(json.loads, logged))
        [ended] = [line for line in lines if line["message"] == "Operation" and line["operation_id"] == job]
        [asked] = [line for line in lines if line["message"] == "Request" and line["request_id"] == ended["request_id"]]
        assert (ended["outcome"], ended["attempt"], asked["route"]) == ("succeeded", 1, "/v1/messages")
        assert [line for line in lines if line["level"] != "INFO"] == []
        assert "zebra" not in "".join(logged)
        assert server.first_key not in "".join(logged)
