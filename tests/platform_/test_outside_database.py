"""`keepwell up` on a database that someone else runs."""

from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest

from keepwell_platform import folders, services
from keepwell_platform.embedded import ROLE
from tests.live import Server


@pytest.fixture
def outside_url():
    with services.connect() as cluster:
        cluster.autocommit = True
        cluster.execute("CREATE DATABASE outside")
        yield f"postgresql://{ROLE}@/outside?host={quote(str(folders.socket_dir()))}"
        cluster.execute("DROP DATABASE outside WITH (FORCE)")


def test_it_holds_the_data_and_the_queue_and_jobs_give_their_connections_back(outside_url):
    # The worker's two threads have one connection between them.
    with Server(env={"KEEPWELL_DATABASE_URL": outside_url, "KEEPWELL_DATABASE_POOL_SIZE": "1"}) as server:

        def send(number):
            body = {"messages": [{"role": "user", "content": f"I own {number} goats."}], "user_id": "ada"}
            return server.call("POST", "/v1/messages", body).json["id"]

        with ThreadPoolExecutor(4) as threads:
            operations = list(threads.map(send, range(20)))
        ended = [server.call("GET", f"/v1/operations/{operation}?wait=60").json["status"] for operation in operations]

        assert ended == ["succeeded"] * 20
        assert "PoolTimeout" not in server.output
        assert not (server.data_dir / "postgres").exists()
