"""One furnished project and its archive, which tests read and never change."""

from types import SimpleNamespace
from uuid import uuid4

import pytest

from tests.callers import Team
from tests.lifecycle.transfer import projects


@pytest.fixture(scope="session")
def source(migrated, django_db_blocker):
    with django_db_blocker.unblock():
        team = Team()
        half_way = projects.furnish(team)
        admin = team.key("admin")
        found = projects.answers(admin, half_way)
        archive = projects.export(admin)
        return SimpleNamespace(team=team, admin=admin, half_way=half_way, answers=found, archive=archive)


@pytest.fixture(scope="session")
def far_away(migrated, django_db_blocker):
    """A workspace for tests that need no ids to be free, but write what a workspace shares."""
    with django_db_blocker.unblock():
        return Team(uuid4().hex).workspace
