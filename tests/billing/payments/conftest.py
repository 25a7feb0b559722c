"""One workspace for these tests. Each begins with a new Stripe account, no usage and no subscription."""

import pytest
from django.apps import apps

from keepwell.billing.payments.catalogue import set_up
from keepwell.billing.payments.models import Account
from keepwell.store.memories.models import Memory
from tests.billing.payments.fake.server import FakeStripe
from tests.billing.payments.shop import Shop, write_plans
from tests.callers import Team


@pytest.fixture
def stripe(settings, tmp_path):
    with FakeStripe() as fake:
        for name, value in {**fake.settings, "PLANS_FILE": write_plans(tmp_path / "plans.yaml")}.items():
            setattr(settings, name, value)
        yield fake


@pytest.fixture
def shop(database, stripe):
    team = Team("billed")
    for table in apps.get_app_config("metering").get_models():
        table.objects.filter(workspace_id=team.project.workspace_id).delete()
    with team.inside():
        Memory.objects.all().delete()
    list(set_up())
    yield Shop(team, stripe)
    Account.objects.all().delete()


@pytest.fixture
def subscription(shop):
    return shop.subscribe()
