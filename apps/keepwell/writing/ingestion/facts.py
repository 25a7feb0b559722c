"""Stores an extractor's facts as memories, subject to policy, and reports what became of each."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import compress
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, parse
from keepwell.store.actions import creating
from keepwell.store.actions.ledger_writes import Outcome
from keepwell.store.actions.placing import BatchWriter, Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.passages import index
from keepwell.store.passages.models import Passage
from keepwell.store.policy.decisions import Refused
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.redaction import Redactor
from keepwell.writing.extraction.facts import Fact, News, Rejection
from keepwell.writing.ingestion import repeats
from keepwell.writing.ingestion.outdating import Outdating

REASON = "Extracted from what was said."


@dataclass(frozen=True)
class SourcedFact:
    """A fact with the messages or the part of a document that it came from."""

    fact: Fact
    sources: Sequence[JsonObject]
    fields: JsonObject
    """What the memory takes from its source: timestamp, namespace and metadata."""
    order: int = 0
    """Orders facts that were said at the same time."""
    news: Sequence[News] = ()
    wanted: bool = True
    """If this is False, the fact is stored only if its news ends a memory."""


@dataclass
class Proposals:
    """Drafts of memories, which are prepared outside any transaction and committed inside one."""

    actor: Actor
    realm_id: UUID
    drafts: list[Draft] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    sourced: list[SourcedFact] = field(default_factory=list)
    """The fact behind each draft, in the same order."""

    def without(self, source_ids: Set[str]) -> "Proposals":
        """Returns a copy without the facts that cite any of these sources."""
        kept = [source_ids.isdisjoint(source["id"] for source in sourced.sources) for sourced in self.sourced]
        drafts = list(compress(self.drafts, kept))
        keys = {draft.state.searchable(self.realm_id).key for draft in drafts}
        passages = [passage for passage in self.passages if passage.key in keys]
        return replace(self, drafts=drafts, sourced=list(compress(self.sourced, kept)), passages=passages)

    def commit(self) -> JsonObject:
        outcomes = []
        unused = set()
        rejected = list(self.rejected)
        rulebook = rulebook_of(self.actor)
        if self.drafts:
            with BatchWriter(self.actor, rulebook, self.realm_id, self.drafts) as batch:
                pairs = list(zip(self.drafts, self.sourced, strict=True))
                wanted = [draft for draft, sourced in pairs if sourced.wanted]
                outdating = Outdating(batch, self.realm_id, self.drafts[0].state.scope, wanted)
                for draft, sourced in pairs:
                    ended_ids = outdating.by(sourced.news, draft.state) if sourced.news else ()
                    if not sourced.wanted and not ended_ids:
                        unused.add(draft.state.searchable(self.realm_id).key)
                        continue
                    try:
                        outcomes.append(batch.submit(replace(draft, supersedes=ended_ids)))
                        outdating.note(outcomes[-1].memory)
                    except Refused as refusal:
                        refusal.decision.save()
                        rejected.append(Rejection(draft.state.text, refusal.detail))
            unused -= {stored.memory.searchable(self.realm_id).key for stored in outcomes}
            index.store([passage for passage in self.passages if passage.key not in unused])
        if outcomes:
            outcome = "stored"
        elif rejected:
            outcome = "all_rejected"
        else:
            outcome = "nothing_to_keep"
        return {
            "outcome": outcome,
            **report_of(outcomes),
            "rejected": [
                {"text": Redactor().text(rejection.text), "reason": rejection.reason} for rejection in rejected
            ],
        }


def propose(
    actor: Actor,
    scope: Scope,
    facts: Sequence[SourcedFact],
    rejected: Sequence[Rejection],
    *,
    checkpoint: Callable[[], None],
) -> Proposals:
    rulebook = rulebook_of(actor)
    proposals = Proposals(actor, actor.realm_of(scope), rejected=list(rejected))
    for sourced in facts:
        fact = sourced.fact
        said = {name: getattr(fact, name) for name in ("text", "kind", "origin", "confidence", "relations", "entities")}
        try:
            memory = parse(
                NewMemory, {**scope.ids, "shared": scope.shared or None, **sourced.fields, **said, "reason": REASON}
            )
            draft = creating.draft(
                actor, rulebook, memory, sources=sourced.sources, order=sourced.order, read_dates=False
            )
        except Invalid as error:
            if sourced.wanted:
                proposals.rejected.append(Rejection(fact.text[:1000], error.detail))
            continue
        proposals.sourced.append(sourced)
        start, end = fact.occurred or (None, None)
        state = draft.state.but(occurred_start=start, occurred_end=end, sort=fact.sort)
        proposals.drafts.append(replace(draft, state=state))
    proposals.drafts = repeats.reword_repeats(actor, creating.resolved(actor, proposals.drafts), checkpoint=checkpoint)
    proposals.passages = creating.embed(actor, proposals.drafts, checkpoint=checkpoint)
    return proposals


def report_of(outcomes: Sequence[Outcome]) -> JsonObject:
    report: JsonObject = {name: [] for name in ("added", "merged", "superseded", "held")}
    for outcome in outcomes:
        heading, entry = report_item(outcome)
        report[heading].append(entry)
        report["superseded"] += [
            {"id": str(old.id), "text": old.text, "superseded_by": str(old.superseded_by), "reason": "It has changed."}
            for old in outcome.superseded
        ]
    return report


def report_item(outcome: Outcome) -> tuple[str, JsonObject]:
    """Returns the heading under which the outcome is reported, and its entry."""
    memory = outcome.memory
    entry = {"id": str(memory.id), "text": memory.text}
    if outcome.result == "held":
        return "held", entry | {"reason": outcome.verdict.why, "review_id": str(outcome.review_id)}
    if outcome.result == "repeated":
        return "merged", entry | {"reason": "It repeats this memory, and adds to its evidence."}
    if memory.valid_to:
        reason = "It is history: something newer, or of higher origin, says otherwise."
    elif memory.conflicts_with:
        reason = "It may contradict another memory; both are kept and flagged."
    else:
        reason = "It is new."
    return "added", entry | {"reason": reason}
