from tests.dashboard.access import Row

ROWS = [Row("overview", "viewer")]


def furnish(_team):
    return {}


def grow(team, _ids):
    team.key().store("Takes tea.")
