import pytest

from tests.billing.conftest import shop, stripe, subscription  # noqa: F401  (fixtures)
from tests.dashboard.visitors import Visitor


@pytest.fixture
def owner(team):
    return Visitor(team)
