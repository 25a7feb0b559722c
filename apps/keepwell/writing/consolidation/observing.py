"""Revises, withdraws and adds the observations of a scope namespace, so that they match its evidence."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import UUID

from django.db.models import Max

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core.actor import Origin
from keepwell.core.rows import scope_columns
from keepwell.core.shapes import parse
from keepwell.store.actions import creating
from keepwell.store.actions.consolidating import ConsolidationWriter
from keepwell.store.actions.placing import Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.models import Entry
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.workspaces.projects.llm import llm_for
from keepwell.writing.consolidation import backlog, lookup_keys, themes, topics, wording
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.cohesion import Baseline
from keepwell.writing.consolidation.models import Theme, Watched
from keepwell.writing.consolidation.themes import Recurrence
from keepwell.writing.consolidation.time_budget import TimeBudget

# Once a caller has done one of these to an observation, it is left alone and its evidence is not used again.
_CALLER_ACTIONS = ("deleted", "rejected", "corrected", "superseded", "expired")
_CONFIDENCE = 0.7
_EVIDENCE_BYTES = 4_000


class _ConcurrentChange(Exception):
    """Another write changed what this pass had read."""


def observe(budget: TimeBudget, scope_namespace: ScopeNamespace) -> bool:
    """Runs one pass, and returns False if nothing was waiting.

    A pass that stops early is run again later, and skips the themes that it finished.
    """
    waiting = scope_namespace.waiting(Watched.Stage.OBSERVE)
    until = waiting.aggregate(last=Max("entry"))["last"]
    if until is None:
        return False
    try:
        finished = _ObservationPass(budget, scope_namespace).run(until)
    except _ConcurrentChange:
        return True
    if finished:
        with budget.step():
            backlog.lock_realm(scope_namespace.realm_id)
            waiting.filter(entry__lte=until).update(stage=None)
    return True


def evidence_of(scope_namespace: ScopeNamespace, members: Sequence[UUID]) -> list[State]:
    """Returns the members of a theme that its observation would cite, or none if they are too few."""
    if len(members) < themes.REPEATS:
        return []
    states = scope_namespace.current(members[: 3 * themes.CITED])
    clocks = Clocks()
    usable = [state for state in states if clocks.status(state) in IN_FORCE and topics.is_evidence(state)]
    return themes.evidence_among(usable, room=_EVIDENCE_BYTES)


def fingerprint_of(evidence: Sequence[State]) -> int:
    return lookup_keys.hashed([(str(one.id), one.text, str(one.expires_at)) for one in evidence])


class _ObservationPass:
    """One pass over the themes that the waiting memories of a scope namespace affect."""

    def __init__(self, budget: TimeBudget, scope_namespace: ScopeNamespace) -> None:
        self._budget = budget
        self._scope_namespace = scope_namespace
        self._evidence_count = themes.count_evidence(scope_namespace)
        self._baseline = Baseline(scope_namespace)
        self._themes = list(Theme.objects.filter(**scope_namespace.columns).order_by("-occasions", "id"))
        self._stored = {theme.id for theme in self._themes}
        ids = [theme.observation_id for theme in self._themes if theme.observation_id]
        self._observations = {state.id: state for state in scope_namespace.current(ids)}
        entries = Entry.objects.filter(realm_id=scope_namespace.realm_id, memory_id__in=ids, action__in=_CALLER_ACTIONS)
        taken_over = set(entries.values_list("memory_id", flat=True))
        self._used_up = {id_ for theme in self._themes if theme.observation_id in taken_over for id_ in theme.members}
        self._themes = [theme for theme in self._themes if theme.observation_id not in taken_over]

    def run(self, until: int) -> bool:
        """Considers the changes up to the ledger entry `until`. Returns False if the time ran out first."""
        changed = self._scope_namespace.waiting(Watched.Stage.OBSERVE)
        parts = {theme: {*theme.members, theme.observation_id} - {None} for theme in self._themes}
        moved = set(changed.filter(memory_id__in=set().union(*parts.values())).values_list("memory_id", flat=True))
        keys = set(themes.changed_keys(self._scope_namespace, until=until))
        affected = [theme for theme in self._themes if theme.key in keys or moved & parts[theme]]
        # A plan's limit can stop the pass at a new observation, so the existing ones are brought up to date first.
        affected.sort(key=lambda theme: self._observation(theme) is None)
        found_again = themes.count_recurrences(keys | {theme.key for theme in affected}, self._evidence_count)
        recurrences = {found.key: found for found in found_again}
        for theme in affected:
            if self._budget.is_spent:
                return False
            self._consider(recurrences.pop(theme.key, None), theme)
        for found in list(recurrences.values())[: themes.CANDIDATES]:
            if self._budget.is_spent:
                return False
            self._consider(found, None)
        return True

    def _consider(self, found: Recurrence | None, theme: Theme | None) -> None:
        """Adds, revises or withdraws the observation of one word.

        `found` is None if the word does not recur any more, and `theme` is None if no theme is stored for it.
        """
        members = [id_ for id_ in found.members if id_ not in self._used_up] if found else []
        others = [other for other in self._themes if other is not theme]
        observed = [other for other in others if self._observation(other)]
        displaced = None
        if found and not self._observation(theme):
            full = len(observed) >= themes.MOST_THEMES
            displaced = themes.displaced(found, observed) if full else None
            if (full and not displaced) or any(themes.overlaps(members, other) for other in others):
                members = []
        evidence = evidence_of(self._scope_namespace, members)
        fingerprint = fingerprint_of(evidence)
        if theme and theme.fingerprint == fingerprint and (self._observation(theme) or not theme.observation_id):
            return
        agreement = (
            self._baseline.agreement(evidence) if evidence and self._evidence_count >= themes.FEW_MEMORIES else {}
        )
        coherent = themes.coheres(agreement.values(), has_observation=self._observation(theme) is not None)
        name = self._name(found.key, evidence) if found and evidence and coherent else None
        if not found or not name:
            if theme:
                self._commit(theme, None, [], None)
            return
        text: str | None = wording.summary(name, evidence, agreement)
        tokens = 0
        charges.require(self._budget.actor, {Meter.STORED_MEMORIES: int(self._observation(theme) is None)})
        if llm := llm_for(self._budget.actor):
            charges.require(self._budget.actor, {Meter.LLM_TOKENS: int(llm.metered)})
            before = self._budget.usage.total
            concluded = wording.conclusion(self._budget, llm, name, evidence)
            tokens = self._budget.usage.total - before if llm.metered else 0
            # A conclusion with a name or a number of the LLM's own gives way to the summary.
            if not concluded or wording.is_grounded(concluded, evidence):
                text = concluded
        row = Theme(
            **scope_columns(self._scope_namespace.realm_id, self._scope_namespace.scope),
            namespace=self._scope_namespace.namespace,
            key=found.key,
            members=members,
            occasions=found.occasions,
            fingerprint=fingerprint,
        )
        self._commit(theme, row, evidence, self._draft(text, evidence) if text else None, tokens)
        if displaced and row.observation_id:
            self._commit(displaced, None, [], None)

    def _observation(self, theme: Theme | None) -> State | None:
        state = self._observations.get(theme.observation_id) if theme and theme.observation_id else None
        return state if state and state.standing != Standing.DELETED else None

    def _name(self, key: int, evidence: Sequence[State]) -> str | None:
        """Returns the theme's name. A key is a hash, so its word has to be found again in the evidence."""
        shared = set.intersection(*(set(topics.of(state.text)) for state in evidence))
        topic = next((stem for stem in shared if lookup_keys.topic_key(self._scope_namespace, stem) == key), None)
        return topic and topics.name(topic, [state.text for state in reversed(evidence)])

    def _draft(self, text: str, evidence: Sequence[State]) -> Draft:
        actor = self._budget.actor
        fields = {
            **self._scope_namespace.scope.ids,
            "text": text,
            "kind": "observation",
            "namespace": self._scope_namespace.namespace,
            "origin": Origin.MODEL,
            "confidence": min(_CONFIDENCE, *(state.confidence for state in evidence)),
            "timestamp": evidence[-1].valid_from.isoformat(),
            "reason": "Its theme recurs.",
        }
        if ends := [state.expires_at for state in evidence if state.expires_at]:
            fields["expires_at"] = min(ends).isoformat()  # so that it goes at the moment its evidence does
        sources = [{"type": "memory", "id": str(state.id)} for state in evidence]
        draft = creating.draft(actor, rulebook_of(actor), parse(NewMemory, fields), sources=sources, read_dates=False)
        state = draft.state.but(
            evidence_count=len(evidence),
            last_verified_at=max(state.last_verified_at for state in evidence),
        )
        return replace(draft, state=state)

    def _commit(
        self, old: Theme | None, new: Theme | None, evidence: Sequence[State], draft: Draft | None, tokens: int = 0
    ) -> None:
        """Replaces the theme `old` with `new` in one transaction, and writes or withdraws the observation."""
        actor = self._budget.actor
        before = self._observation(old)
        passages = creating.embed(actor, [draft] if draft else [], checkpoint=self._budget.checkpoint)
        relied_on = [*evidence, before] if before else list(evidence)
        with self._budget.step():
            upkeep = ConsolidationWriter(actor, self._scope_namespace.realm_id, relied_on)
            if not upkeep.unchanged(state.id for state in relied_on) or self._stored_themes() != self._stored:
                raise _ConcurrentChange
            if new and draft:
                new.observation_id = upkeep.observe(draft, replacing=before.id if before else None)
                index.store(passages if new.observation_id else [])
                charges.spend(actor, {Meter.STORED_MEMORIES: int(bool(new.observation_id) and not before)})
            elif before:
                upkeep.withdraw(before.id)
            if old:
                self._themes.remove(old)
                old.delete()
            if new:
                new.save()
                self._themes.append(new)
                written = self._scope_namespace.current([new.observation_id] if new.observation_id else [])
                self._observations |= {state.id: state for state in written}
            charges.charge(actor, {Meter.LLM_TOKENS: tokens})
            self._stored = self._stored_themes()

    def _stored_themes(self) -> set[int]:
        """Returns the themes' row ids. A changed theme gets a new row, so they show if another run has written."""
        return set(Theme.objects.filter(**self._scope_namespace.columns).values_list("id", flat=True))
