import pytest

from tests.billing.payments.conftest import (
    shop,  # noqa: F401  (fixtures)
    stripe,  # noqa: F401  (fixtures)
    subscription,  # noqa: F401  (fixtures)
)
from tests.interfaces.dashboard.visitors import Visitor


@pytest.fixture
def owner(team):
    return Visitor(team)
