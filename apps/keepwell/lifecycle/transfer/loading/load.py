"""The state of one archive's loading into one project: its batches, its progress, and the counts of its outcomes."""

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
    """The actor, in the project that the archive is loaded into."""
    stored: StoredFile
    reader: Reader
    checkpoint: Callable[[], None]
    _personal: dict[tuple[Scope, str], bool] = field(default_factory=dict)
    _omissions: dict[tuple[int, int], Omission] = field(default_factory=dict)
    """A cache, by the numbers of erasures and of purged memories that each omission covers."""
    _purged: set[UUID] = field(default_factory=set)

    def __post_init__(self) -> None:
        """Reads the progress from the operation's payload, where it commits with each batch."""
        self._purges_read_to: file_purging.LedgerPositions = self.stored.purged_to
        heads = dict(Head.objects.filter(realm_id__in=self.actor.realms).values_list("realm_id", "number"))
        since = {str(realm_id): heads.get(realm_id, 0) for realm_id in self.actor.realms}
        self._progress: JsonObject = self.job.payload.setdefault("place", {"since": since, "tally": {}, "secrets": {}})
        if self._progress.get("sha256") != self.stored.sha256:  # the file was rewritten, or this is the start
            self._progress |= {"sha256": self.stored.sha256, "done": {}, "checked": False}
            self._progress["tally"] = {outcome: self.counted(outcome) for outcome in ("added", "removed")}

    @property
    def trusted(self) -> bool:
        """Whether this is a snapshot, which never left this server and so has passed redaction and the rules."""
        return self.stored.purpose == StoredFile.Purpose.SNAPSHOT

    @cached_property
    def authors(self) -> Authors:
        return Authors.of(self.reader, self.actor.workspace_id, self.checkpoint)

    @property
    def result(self) -> JsonObject:
        left_out = {why: self.counted(why) for why in ("erased", "refused", "conflicting") if self.counted(why)}
        return {"added": self.counted("added"), "known": self.counted("known"), "left_out": left_out}

    @property
    def _project_ids(self) -> set[UUID]:
        return {self.actor.project_id, self.job.actor.project_id}

    def has_begun(self, part: Part[Any]) -> bool:
        return part.name in self._progress["done"]

    def ledger_length_at_start(self, realm_id: UUID) -> int:
        """Returns how many entries the realm's ledger had when the loading began."""
        return int(self._progress["since"][str(realm_id)])

    def check(self, permit: Callable[[Any], None] = lambda _record: None) -> None:
        """Reads the whole archive before anything is written."""
        if self._progress["checked"]:
            return
        done = 0
        total = sum(self.reader.manifest.counts.values())

        def each(record: Any) -> None:
            nonlocal done
            permit(record)
            done += 1
            if done % (5 * BATCH) == 1:
                self.checkpoint()
                self.job.report("checking", done - 1, total)

        self.reader.check(each)
        self._progress["checked"] = True

    def batches(self, part: Part[R], *, singly: bool = False) -> Iterator[list[R]]:
        """Yields a part's records in batches, after the last batch that was committed. Give each to `step`."""
        batch = list[R]()
        size = 0
        for line, record in self.reader.read(part, skip=self._progress["done"].get(part.name, 0)):
            batch.append(record)
            size += len(line)
            if singly or len(batch) == BATCH or size > _BATCH_BYTES:
                self.checkpoint()
                yield batch
                batch = []
                size = 0
        if batch:
            yield batch

    def erased(self) -> Callable[[Scope], bool]:
        """Returns a test for scopes erased since the archive was made, in this project or the one it branches from."""
        tests = [erased_after(project_id, self.reader.manifest.taken_at) for project_id in self._project_ids]
        return lambda scope: any(test(scope) for test in tests)

    def omission(self) -> Omission:
        """Returns what erasures take out of the archive, and for a snapshot also the purges that its file lacks."""
        if self.trusted:
            end = file_purging.ledger_lengths(self.stored.realm_id)
            self._purged |= file_purging.purged_between(self._purges_read_to, end)
            self._purges_read_to = end
        count = Tombstone.objects.filter(
            project_id__in=self._project_ids, erased_at__gt=self.reader.manifest.taken_at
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
    def locked_step(self) -> Iterator[Callable[[Scope], bool]]:
        """Opens a transaction that no erasure or purge can overlap unnoticed, and yields the test for erased scopes."""
        with self.job.step():
            files.lock_transfers(self.actor.workspace_id)
            if not Project.objects.filter(id=self.actor.project_id).exists():
                raise Conflict("The project was deleted meanwhile.", code="project_deleted")
            yield self.erased()
            self.job.claim.update(payload=self.job.payload, redactions=self._progress["secrets"])

    @contextmanager
    def step(self, part: Part[R], batch: Sequence[R]) -> Iterator[list[R]]:
        """Opens the transaction for one batch, and yields those of its records that are not erased."""
        self.omission()  # it may read the whole ledger, so it is cached before the lock is taken
        with self.locked_step():
            kept = list(filter(self.omission().keeps, batch))
            self.count("erased", part.name, len(batch) - len(kept))
            before = Counter(self.counted("added"))
            yield kept
            added = Counter(self.counted("added")) - before
            self.spend(
                {Meter.WRITES: sum(added[one.name] for one in _WRITES), Meter.STORED_MEMORIES: added[MEMORIES.name]}
            )
            done = self._progress["done"].get(part.name, 0) + len(batch)
            self._progress["done"][part.name] = done
            self.job.report(part.name, done, self.reader.manifest.counts[part.name])

    def spend(self, amounts: Amounts) -> None:
        """Meters what was loaded. A snapshot's records were paid for already, so they count only as stored memories."""
        stored = {Meter.STORED_MEMORIES: amounts.get(Meter.STORED_MEMORIES, 0)}
        charges.spend(self.job.actor, stored if self.trusted else amounts)

    def count(self, outcome: Outcome, what: str, number: int = 1) -> None:
        if number:
            self._progress["tally"].setdefault(outcome, {})[what] = self.counted(outcome).get(what, 0) + number

    def counted(self, outcome: str) -> dict[str, int]:
        return dict(self._progress["tally"].get(outcome, {}))

    def count_secrets(self, found: Mapping[str, int]) -> None:
        self._progress["secrets"] = dict(Counter(self._progress["secrets"]) + Counter(found))

    def redacted(self, scope: Scope, namespace: str, value: Any, *, earlier: Sequence[str] = ()) -> Any:
        """Returns a copy of some JSON, redacted as a write to that scope would be after the messages in `earlier`."""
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
