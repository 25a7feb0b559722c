"""The keyword arguments that several groups of methods share. They have the names of the API's fields."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, TypedDict

from keepwell.client.replies import Operation

Object = Mapping[str, Any]
Time = datetime | str
Names = list[str] | tuple[str, ...]
Kind = Literal["semantic", "episodic", "procedural", "observation"]
Origin = Literal["external", "model", "user", "admin"]
Role = Literal["reader", "agent", "admin", "owner"]


class Ids(TypedDict, total=False):
    user_id: str | None
    agent_id: str | None
    run_id: str | None


class Scope(Ids, total=False):
    shared: Literal["project", "workspace"] | None


class Clocks(TypedDict, total=False):
    as_of: Time | None
    known_at: Time | None


class Limit(TypedDict, total=False):
    limit: int | None
    """The largest number of results, over all pages."""


class ScopeListing(Scope, Limit):
    pass


class Write(TypedDict, total=False):
    idempotency_key: str | None
    """The client generates one unless it is given."""


class Reasoned(Write, total=False):
    reason: str | None


class Start(Write, total=False):
    wait: bool | float
    """True waits for the operation's end, and a number does so for at most that many seconds."""
    on_progress: Callable[[Operation], object] | None
    """This is called whenever the operation changes. It implies `wait`."""


class Content(Reasoned, total=False):
    kind: Kind | None
    namespace: str | None
    key: str | None
    value: Any
    episode: Object | None
    procedure: Object | None
    relations: Sequence[Object] | None
    entities: Sequence[Object] | None
    timestamp: Time | None
    expires_at: Time | None
    origin: Origin | None
    confidence: float | None
    metadata: Object | None


class Correction(Content, total=False):
    text: str
    version: int | None
