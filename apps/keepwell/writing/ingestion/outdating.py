"""Finds the stored memories that a message says are over, where no opposing claim would retire them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from uuid import UUID

from keepwell.core.scope import Scope
from keepwell.store.actions.placing import BatchWriter, Draft
from keepwell.store.memories.models import CURRENT, Memory
from keepwell.store.memories.state import Standing, State
from keepwell.writing.extraction.endings import ended, held
from keepwell.writing.extraction.facts import News

LATEST = 2000  # memories


@dataclass
class Outdating:
    """Finds what the drafts of one write end. They share a scope, and the caller holds the ledger's lock."""

    batch: BatchWriter
    realm_id: UUID
    scope: Scope
    drafts: Sequence[Draft]
    """The drafts that are stored whether or not they end anything."""
    written: dict[UUID, str] = field(default_factory=dict)

    def note(self, stored: State) -> None:
        """Notes a memory that was just stored, since a later message of the same write may end it."""
        self.written[stored.id] = stored.text

    def by(self, news: Sequence[News], new: State) -> tuple[UUID, ...]:
        """Returns the ids of the memories that the news ends."""
        texts = self._stored | self.written
        ids = list(texts)
        endings = [ending for one in news for ending in one.endings]
        statements = [held(text, news[0].speaker) for text in texts.values()]
        # An update has to fit one memory alone, so those that it cannot touch are left out first.
        fitting = [id_ for id_, old in zip(ids, statements, strict=True) if ended(endings, [old])]
        open_ = [old for old in self.batch.holding(fitting) if _may_end(new, old)]
        named = [open_[position] for position in ended(endings, [held(old.text, news[0].speaker) for old in open_])]
        message = [one.state for one in self.drafts if one.state.sources[:1] == new.sources[:1]]
        named = [old for old in named if old.statement(self.realm_id) != new.statement(self.realm_id)]
        return tuple(old.id for old in named if not any(self._settles(said, old) for said in message))

    def _settles(self, said: State, old: State) -> bool:
        """Returns whether `said` repeats `old` or opposes its claim, in which case the usual rules decide on `old`."""
        if said.slot(self.realm_id) != old.slot(self.realm_id):
            return False
        opposed = said.claim and old.claim and said.claim.stance.opposes(old.claim.stance)
        return bool(opposed) or said.statement(self.realm_id) == old.statement(self.realm_id)

    @cached_property
    def _stored(self) -> dict[UUID, str]:
        scope = self.scope.digest(self.realm_id)
        rows = Memory.objects.filter(CURRENT, realm_id=self.realm_id, scope_digest=scope, standing=Standing.ACCEPTED)
        latest = rows.filter(kind="semantic", key="", valid_to=None).order_by("-last_said_at")
        return dict(latest.values_list("id", "text")[:LATEST])


def _may_end(new: State, old: State) -> bool:
    alike = all(getattr(new, name) == getattr(old, name) for name in ("scope", "app", "namespace", "origin"))
    said = new.sightings[-1]
    last = old.sightings[-1]
    lapsed = old.expires_at is not None and old.expires_at <= said.at
    earlier = (last.at, last.turn) < (said.at, said.turn) and new.sources[0] not in old.sources
    return alike and old.kind == "semantic" and not lapsed and earlier
