"""From an extractor's facts to memories, through policy, and the account of what became of each."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import compress
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import JsonObject, parse
from keepwell.store.actions import creating
from keepwell.store.actions.intake import Draft, Intake
from keepwell.store.actions.ledger_writes import Outcome, Refused
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.passages import index
from keepwell.store.passages.models import Passage
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.redaction import Redactor
from keepwell.writing.extraction.facts import Fact, News, Rejection
from keepwell.writing.ingestion import repeats
from keepwell.writing.ingestion.outdating import Outdating

REASON = "Extracted from what was said."


@dataclass(frozen=True)
class Sourced:
    fact: Fact
    sources: Sequence[JsonObject]
    fields: JsonObject
    """What the memory takes from its source: timestamp, namespace and metadata."""
    turn: int = 0
    """Orders facts that were said at the same time."""
    news: Sequence[News] = ()
    wanted: bool = True
    """If not, it is stored only if its news ends something."""


@dataclass
class Proposals:
    """Made outside any transaction, and committed inside one."""

    actor: Actor
    realm_id: UUID
    drafts: list[Draft] = field(default_factory=list)
    rejected: list[Rejection] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    sourced: list[Sourced] = field(default_factory=list)
    """One for each draft."""

    def without(self, source_ids: Set[str]) -> "Proposals":
        """Less the facts that cite any of these."""
        kept = [source_ids.isdisjoint(source["id"] for source in one.sources) for one in self.sourced]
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
            with Intake(self.actor, rulebook, self.realm_id, self.drafts) as intake:
                told = list(zip(self.drafts, self.sourced, strict=True))
                wanted = [draft for draft, one in told if one.wanted]
                outdating = Outdating(intake, self.realm_id, self.drafts[0].state.scope, wanted)
                for draft, one in told:
                    over = outdating.by(one.news, draft.state) if one.news else ()
                    if not one.wanted and not over:
                        unused.add(draft.state.searchable(self.realm_id).key)
                        continue
                    try:
                        outcomes.append(intake.submit(replace(draft, supersedes=over)))
                        outdating.note(outcomes[-1].memory)
                    except Refused as refusal:
                        refusal.decision.save()
                        rejected.append(Rejection(draft.state.text, refusal.detail))
            unused -= {one.memory.searchable(self.realm_id).key for one in outcomes}
            index.store([passage for passage in self.passages if passage.key not in unused])
        return {
            "outcome": "stored" if outcomes else "all_rejected" if rejected else "nothing_to_keep",
            **account_of(outcomes),
            "rejected": [{"text": Redactor().text(one.text), "reason": one.reason} for one in rejected],
        }


def propose(
    actor: Actor,
    scope: Scope,
    facts: Sequence[Sourced],
    rejected: Sequence[Rejection],
    *,
    checkpoint: Callable[[], None],
) -> Proposals:
    rulebook = rulebook_of(actor)
    proposals = Proposals(actor, actor.realm_of(scope), rejected=list(rejected))
    for one in facts:
        fact = one.fact
        said = {name: getattr(fact, name) for name in ("text", "kind", "origin", "confidence", "relations", "entities")}
        try:
            memory = parse(
                NewMemory, {**scope.ids, "shared": scope.shared or None, **one.fields, **said, "reason": REASON}
            )
            draft = creating.draft(actor, rulebook, memory, sources=one.sources, turn=one.turn, read_dates=False)
        except Invalid as error:
            proposals.rejected += [Rejection(fact.text[:1000], error.detail)] if one.wanted else []
            continue
        proposals.sourced.append(one)
        start, end = fact.occurred or (None, None)
        proposals.drafts.append(replace(draft, state=draft.state.but(occurred_start=start, occurred_end=end)))
    proposals.drafts = repeats.recognised(actor, creating.resolved(actor, proposals.drafts), checkpoint=checkpoint)
    proposals.passages = creating.embed(actor, proposals.drafts, checkpoint=checkpoint)
    return proposals


def account_of(outcomes: Sequence[Outcome]) -> JsonObject:
    account: JsonObject = {name: [] for name in ("added", "merged", "superseded", "held")}
    for outcome in outcomes:
        heading, entry = line_for(outcome)
        account[heading].append(entry)
        account["superseded"] += [
            {"id": str(old.id), "text": old.text, "superseded_by": str(old.superseded_by), "reason": "It has changed."}
            for old in outcome.superseded
        ]
    return account


def line_for(outcome: Outcome) -> tuple[str, JsonObject]:
    """Its heading in the account, and its entry."""
    memory = outcome.memory
    entry = {"id": str(memory.id), "text": memory.text}
    if outcome.result == "held":
        return "held", entry | {"reason": outcome.verdict.why, "review_id": str(outcome.review_id)}
    if outcome.result == "repeated":
        return "merged", entry | {"reason": "It repeats this memory, and adds to its evidence."}
    beaten = "It is history: something newer, or of higher origin, says otherwise."
    doubted = "It may contradict another memory; both are kept and flagged."
    return "added", entry | {
        "reason": beaten if memory.valid_to else doubted if memory.conflicts_with else "It is new."
    }
