import pytest

from keepwell.workspaces.accounts.models import Invitation, Membership
from tests.callers import Team


@pytest.fixture(autouse=True)
def _quick_passwords(database, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def with_mail(settings):
    settings.SENDS_MAIL = True


@pytest.fixture
def crew(database):
    """A project in a workspace that has no members."""
    team = Team("crew")
    for table in (Membership, Invitation):
        table.objects.filter(workspace=team.project.workspace).delete()
    return team
