from uuid import uuid4

import pytest

from keepwell.client import Keepwell
from tests.client.wires import Proxy, in_process


@pytest.fixture
def keepwell(admin):
    return in_process(admin)


@pytest.fixture
def remote(live):
    with Keepwell(url=live.url, api_key=live.first_key) as client:
        yield client


@pytest.fixture
def user():
    return uuid4().hex


@pytest.fixture
def proxy(live):
    with Proxy(live.port) as proxy:
        yield proxy
        proxy.shutdown()
