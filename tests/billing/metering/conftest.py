"""One workspace for all these tests. Each begins with no usage, no plan and no memories."""

from uuid import uuid4

import pytest
import yaml
from django.apps import apps

from keepwell.store.memories.models import Memory
from tests.billing.metering.plans import plans_file
from tests.callers import Team


@pytest.fixture
def team(database):
    team = Team("metered")
    for table in apps.get_app_config("metering").get_models():
        table.objects.filter(workspace_id=team.project.workspace_id).delete()
    with team.inside():
        Memory.objects.all().delete()
    return team


@pytest.fixture
def owner(team):
    return team.key("owner")


@pytest.fixture
def host(settings, tmp_path):
    """Makes this a paid service, whose plans include these amounts."""

    def with_plans(**included):
        file = tmp_path / f"{uuid4()}.yaml"
        file.write_text(yaml.safe_dump(plans_file(**included)))
        settings.STRIPE_SECRET_KEY, settings.PLANS_FILE = "sk_test_unused", str(file)

    return with_plans
