"""Who may call each route. Each module here has `ROWS`, and a `furnish(team)` that makes what they refer to.

A row is: route, query, body, the least role, its status, and what an admin key bound to u2 gets (or that, and what
the admin of another project gets). `furnish` runs while no job does, and gives a `Furnished`.
"""

from collections.abc import Callable
from dataclasses import dataclass

UNSEEN = "succeeds, and shows nothing of u1"


@dataclass
class Furnished:
    ids: dict
    """For the paths, and for a query or a body that is a function."""
    secrets: list
    """What no stranger may be shown."""
    more_ids: Callable = lambda _caller, _path: {}

    def call(self, caller, where, query, body):
        method, path = where.split()
        ids = self.ids | self.more_ids(caller, path)
        query, body = (given(ids) if callable(given) else given for given in (query, body))
        return caller.request(method, path.format(**ids), body, **query)
