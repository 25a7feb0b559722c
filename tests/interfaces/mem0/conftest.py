import pytest

from tests.interfaces.mem0.calling import Mem0


@pytest.fixture
def mem0(agent):
    return Mem0(agent)
