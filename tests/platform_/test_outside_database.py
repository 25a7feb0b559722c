"""`keepwell up` on a database that someone else runs."""

from concurrent.futures import ThreadPoolExecutor

from tests.live import Server


def test_it_holds_the_data_and_the_queue_and_jobs_give_their_connections_back(outside_url):
    # The worker's threads have one connection between them.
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
