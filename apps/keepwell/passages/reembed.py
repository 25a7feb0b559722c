"""Moves the current workspace's passages to the configured embedding model."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from keepwell.inference.embedder import get_embedder
from keepwell.passages import index
from keepwell.passages.models import Passage, Space
from keepwell.passages.space import configured_space

_BATCH = 128


def remaining() -> int:
    return _unmoved().count()


def reembed() -> Iterator[int]:
    """Yields the size of each batch done. The old vectors stay until all are, so a stopped run just resumes."""
    embedder = get_embedder()
    target, _ = Space.objects.get_or_create(model=embedder.identity, defaults={**configured_space(), "active": False})
    if target.active:
        return
    after = 0
    while batch := list(_unmoved().filter(id__gt=after).defer("embedding", "lexemes").order_by("id")[:_BATCH]):
        after = batch[-1].id
        for passage, vector in zip(batch, embedder.embed_passages([p.text for p in batch]), strict=True):
            passage.space, passage.embedding = target, vector
        index.store(batch)
        yield len(batch)
    with transaction.atomic():
        Passage.objects.exclude(space=target).delete()
        Space.objects.exclude(id=target.id).delete()
        Space.objects.filter(id=target.id).update(active=True)


def _unmoved() -> QuerySet[Passage]:
    moved = Passage.objects.filter(
        key=OuterRef("key"), position=OuterRef("position"), space__model=get_embedder().identity
    )
    return Passage.objects.filter(~Exists(moved), space__active=True)
