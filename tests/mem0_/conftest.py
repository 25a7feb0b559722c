import pytest

from tests.mem0_.calling import Mem0


@pytest.fixture
def mem0(agent):
    return Mem0(agent)
