"""One archive on its way into one project: its batches, its place, and the count of what became of its records."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from uuid import UUID

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Amounts, Meter
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject
from keepwell.lifecycle.transfer import file_purging, files
from keepwell.lifecycle.transfer.archive import Reader
from keepwell.lifecycle.transfer.authors import Authors
from keepwell.lifecycle.transfer.models import StoredFile
from keepwell.lifecycle.transfer.omitting import Omission
from keepwell.lifecycle.transfer.records import HANDOFFS, MEMORIES, MESSAGES, WORK, Part, R
from keepwell.operations.models import Tombstone
from keepwell.operations.runner import Job
from keepwell.operations.tombstones import erased_after
from keepwell.store.memories.models import Head
from keepwell.store.policy.evidence import redactor_for
from keepwell.store.redaction import Redactor
from keepwell.workspaces.projects.models import Project

Outcome = Literal["added", "known", "erased", "refused", "conflicting", "removed"]

BATCH = 200
_BATCH_BYTES = 2**20
_WRITES = (MEMORIES, MESSAGES, WORK, HANDOFFS)


@dataclass
class Load:
    job: Job
    actor: Actor
    """In the project that is being loaded."""
    stored: StoredFile
    reader: Reader
    checkpoint: Callable[[], None]
    _personal: dict[tuple[Scope, str], bool] = field(default_factory=dict)
    _omissions: dict[tuple[int, int], Omission] = field(default_factory=dict)
    """By the numbers of erasures and of purged memories that each knows of."""
    _purged: set[UUID] = field(default_factory=set)

    def __post_init__(self) -> None:
        """Its place is kept in the operation's payload, and commits with each batch."""
        self._purges_read_to: file_purging.Places = self.stored.purged_to
        heads = dict(Head.objects.filter(realm_id__in=self.actor.realms).values_list("realm_id", "number"))
        since = {str(realm_id): heads.get(realm_id, 0) for realm_id in self.actor.realms}
        self._place: JsonObject = self.job.payload.setdefault("place", {"since": since, "tally": {}, "secrets": {}})
        if self._place.get("sha256") != self.stored.sha256:  # it has been rewritten, or this is the start
            self._place |= {"sha256": self.stored.sha256, "done": {}, "checked": False}
            self._place["tally"] = {outcome: self.counted(outcome) for outcome in ("added", "removed")}

    @property
    def trusted(self) -> bool:
        """A snapshot never left this server, so its records have passed redaction and the rules."""
        return self.stored.purpose == StoredFile.Purpose.SNAPSHOT

    @cached_property
    def authors(self) -> Authors:
        return Authors.of(self.reader, self.actor.workspace_id, self.checkpoint)

    @property
    def result(self) -> JsonObject:
        left_out = {why: self.counted(why) for why in ("erased", "refused", "conflicting") if self.counted(why)}
        return {"added": self.counted("added"), "known": self.counted("known"), "left_out": left_out}

    @property
    def _projects(self) -> set[UUID]:
        return {self.actor.project_id, self.job.actor.project_id}

    def begun(self, part: Part[Any]) -> bool:
        return part.name in self._place["done"]

    def since(self, realm_id: UUID) -> int:
        """How long that ledger was when the loading began."""
        return int(self._place["since"][str(realm_id)])

    def check(self, permit: Callable[[Any], None] = lambda _record: None) -> None:
        """Reads the whole archive before anything is written."""
        if self._place["checked"]:
            return
        done = 0
        total = sum(self.reader.manifest.counts.values())

        def each(record: Any) -> None:
            nonlocal done
            permit(record)
            if (done := done + 1) % (5 * BATCH) == 1:
                self.checkpoint()
                self.job.report("checking", done - 1, total)

        self.reader.check(each)
        self._place["checked"] = True

    def batches(self, part: Part[R], *, singly: bool = False) -> Iterator[list[R]]:
        """Goes on after the last batch that was committed. Give each to `step`."""
        batch = list[R]()
        weight = 0
        for line, record in self.reader.read(part, skip=self._place["done"].get(part.name, 0)):
            batch.append(record)
            if singly or len(batch) == BATCH or (weight := weight + len(line)) > _BATCH_BYTES:
                self.checkpoint()
                yield batch
                batch = []
                weight = 0
        if batch:
            yield batch

    def erased(self) -> Callable[[Scope], bool]:
        """Since the archive was made, from this project or from the one that it is a branch of."""
        tests = [erased_after(project_id, self.reader.manifest.taken_at) for project_id in self._projects]
        return lambda scope: any(test(scope) for test in tests)

    def omission(self) -> Omission:
        """What those erasures take out of it, and for a snapshot the purges that its file has yet to follow."""
        if self.trusted:
            end = file_purging.ends_of(self.stored.realm_id)
            self._purged |= file_purging.purged_between(self._purges_read_to, end)
            self._purges_read_to = end
        count = Tombstone.objects.filter(
            project_id__in=self._projects, erased_at__gt=self.reader.manifest.taken_at
        ).count()
        known = (count, len(self._purged))
        if known not in self._omissions:
            omission = Omission(self.erased())
            if any(known):
                omission = Omission.of(self.reader, omission.erased, self.checkpoint, purged=self._purged)
                omission = omission.with_contributions(self.reader, self.authors)
            self._omissions[known] = omission
        return self._omissions[known]

    @contextmanager
    def turn(self) -> Iterator[Callable[[Scope], bool]]:
        """A transaction that no erasure or purge can overlap unseen. Gives the test for what is erased."""
        with self.job.step():
            files.take_turn(self.actor.workspace_id)
            if not Project.objects.filter(id=self.actor.project_id).exists():
                raise Conflict("The project was deleted meanwhile.", code="project_deleted")
            yield self.erased()
            self.job.claim.update(payload=self.job.payload, redactions=self._place["secrets"])

    @contextmanager
    def step(self, part: Part[R], batch: Sequence[R]) -> Iterator[list[R]]:
        """The transaction for one batch. Gives those of its records that are not erased."""
        self.omission()  # it may read the whole ledger, for which others should not have to wait
        with self.turn():
            kept = list(filter(self.omission().keeps, batch))
            self.count("erased", part.name, len(batch) - len(kept))
            before = Counter(self.counted("added"))
            yield kept
            added = Counter(self.counted("added")) - before
            self.spend(
                {Meter.WRITES: sum(added[one.name] for one in _WRITES), Meter.STORED_MEMORIES: added[MEMORIES.name]}
            )
            done = self._place["done"][part.name] = self._place["done"].get(part.name, 0) + len(batch)
            self.job.report(part.name, done, self.reader.manifest.counts[part.name])

    def spend(self, amounts: Amounts) -> None:
        """A snapshot's records were paid for once already. They only need room."""
        stored = {Meter.STORED_MEMORIES: amounts.get(Meter.STORED_MEMORIES, 0)}
        charges.spend(self.job.actor, stored if self.trusted else amounts)

    def count(self, outcome: Outcome, what: str, number: int = 1) -> None:
        if number:
            self._place["tally"].setdefault(outcome, {})[what] = self.counted(outcome).get(what, 0) + number

    def counted(self, outcome: str) -> dict[str, int]:
        return dict(self._place["tally"].get(outcome, {}))

    def count_secrets(self, found: Mapping[str, int]) -> None:
        self._place["secrets"] = dict(Counter(self._place["secrets"]) + Counter(found))

    def redacted(self, scope: Scope, namespace: str, value: Any, *, earlier: Sequence[str] = ()) -> Any:
        """A copy of some JSON, as a write to that place would be redacted after the messages in `earlier`."""
        if self.trusted:
            return value
        if (scope, namespace) not in self._personal:
            if len(self._personal) > BATCH:
                self._personal.clear()
            self._personal[scope, namespace] = redactor_for(self.actor, scope, namespace).personal
        redactor = Redactor(personal=self._personal[scope, namespace])
        value = redactor.json(value, earlier=earlier)
        self.count_secrets(redactor.found)
        return value
