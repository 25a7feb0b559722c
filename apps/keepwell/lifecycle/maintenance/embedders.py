"""Which embedder a workspace uses, and which it may move to."""

from typing import Literal, Self

from django.conf import settings
from pydantic import BaseModel

from keepwell.core.actor import Actor
from keepwell.core.errors import Forbidden
from keepwell.language.inference.endpoint import Source, configured_source
from keepwell.lifecycle.maintenance import embedder_move
from keepwell.operations.models import Operation
from keepwell.operations.shown import ShownOperation
from keepwell.store.passages.models import Space


class ShownSpace(BaseModel):
    model: str
    runs: Literal["locally", "at an endpoint"]
    dimensions: int
    passages: int

    @classmethod
    def of(cls, space: Space) -> Self:
        runs: Literal["locally", "at an endpoint"] = "at an endpoint" if space.address else "locally"
        return cls(model=space.name, runs=runs, dimensions=space.dimensions, passages=space.passage_set.count())


class EmbedderStatus(BaseModel):
    active: ShownSpace | None
    """Null until the workspace's first write or search."""
    previous: ShownSpace | None
    """Where a rollback leads."""
    others: list[ShownSpace]
    """Of an unfinished move, or left by earlier ones."""
    move: ShownOperation | None
    """The latest."""
    choices: list[str]
    """The models that an owner may move to. The first is the server's own."""


def status(actor: Actor) -> EmbedderStatus:
    actor.require_whole_workspace("Reading about the embedder")
    spaces = list(Space.objects.filter(dropping=False).order_by("id"))
    previous = embedder_move.previous_space()
    move = Operation.objects.filter(kind=embedder_move.KIND).order_by("created_at").last()
    return EmbedderStatus(
        active=next((ShownSpace.of(space) for space in spaces if space.active), None),
        previous=ShownSpace.of(previous) if previous else None,
        others=[ShownSpace.of(space) for space in spaces if not space.active and space != previous],
        move=ShownOperation.of(move) if move else None,
        choices=list(choices()),
    )


def choices() -> dict[str, Source]:
    configured = configured_source()
    offered = {configured.model: configured}
    for choice in settings.EMBEDDING_CHOICES:
        model, _, url = map(str.strip, choice.partition("="))
        if model:
            offered.setdefault(model, Source.named(model, url))
    return offered


def chosen(model: str | None) -> Source:
    """Returns the source of an offered model.

    A tenant only ever picks a name, so it cannot make the server download or call anything else.
    """
    if model is None:
        return configured_source()
    offered = choices()
    if model not in offered:
        raise Forbidden(
            f"This server offers only {', '.join(offered)}; its operator can add to KEEPWELL_EMBEDDING_CHOICES.",
            code="model_not_offered",
        )
    return offered[model]
