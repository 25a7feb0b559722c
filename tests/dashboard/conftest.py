import pytest

from tests.dashboard.visitors import Visitor


@pytest.fixture
def owner(team):
    return Visitor(team)
