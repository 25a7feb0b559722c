"""Who may open each page. Each module here has `ROWS`, and a `furnish(team)` that makes what they refer to.

`furnish` runs while no job does, in a workspace that only these tests use. It puts `HOSTILE` wherever a user's text can
go, and returns a dict of ids. A module's `grow(team, ids)` adds more of what its pages list.
"""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Row:
    name: str
    least: str
    """viewer, member, admin or owner."""
    parts: tuple = ()
    """The keys of the ids that its path takes."""
    sent: dict | Callable = field(default_factory=dict)
    """Its query or its form; or a function from the ids to that."""
    asks: bool = False
    """Whether it must ask first."""
