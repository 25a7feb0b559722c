"""A process keeps to a few connections, unless they are slow to come back."""

import threading
from concurrent.futures import ThreadPoolExecutor
from random import Random
from time import sleep

import pytest
from django.db import OperationalError, connection, connections

from keepwell.core.sql import sql
from keepwell.workspaces.tenants.backend import base
from keepwell.workspaces.tenants.backend.connection_limit import ConnectionLimit

NEVER = 600


def test_at_most_count_are_in_use_and_everyone_gets_one():
    limit = ConnectionLimit(3, slow=NEVER)
    holding = set()

    def hold(number):
        limit.take(number)
        holding.add(number)
        sleep(Random(number).random() / 500)
        together = len(holding)
        holding.remove(number)
        limit.give_back(number)
        return together

    with ThreadPoolExecutor(16) as threads:
        assert max(threads.map(hold, range(200))) == 3


def test_a_slow_holder_stops_nobody_and_its_return_frees_nobody_elses_place():
    limit = ConnectionLimit(1, slow=0.01)
    limit.take("slow")
    limit._slow = NEVER
    limit.take("next")
    limit.give_back("slow")

    third = threading.Thread(target=limit.take, args=["third"], daemon=True)
    third.start()
    third.join(0.1)
    assert third.is_alive()

    limit.give_back("next")
    third.join(30)
    assert not third.is_alive()


def test_a_connection_counts_until_it_is_closed_or_has_failed(database, monkeypatch):
    connection.close()
    monkeypatch.setattr(base, "_limit", limit := ConnectionLimit(100, slow=NEVER))

    def held():
        return connections["default"] in limit._slow_at

    def refuse():
        raise OperationalError

    sql("SELECT 1").fetch()
    assert held()
    connection.close()
    assert not held()

    with monkeypatch.context() as broken:
        broken.setattr(connection.pool, "getconn", refuse)
        with pytest.raises(OperationalError):
            sql("SELECT 1").fetch()
    assert not held()
