"""Brings a shelf's observations into line with its evidence: revises, withdraws and adds them."""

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
from keepwell.store.actions.consolidating import Upkeep
from keepwell.store.actions.intake import Draft
from keepwell.store.actions.proposals import NewMemory
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.models import Entry
from keepwell.store.memories.state import Standing, State
from keepwell.store.passages import index
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.workspaces.projects.llm import llm_for
from keepwell.writing.consolidation import backlog, clues, themes, topics, wording
from keepwell.writing.consolidation.backlog import ScopeNamespace
from keepwell.writing.consolidation.cohesion import Backdrop
from keepwell.writing.consolidation.models import Theme, Watched
from keepwell.writing.consolidation.themes import Tally
from keepwell.writing.consolidation.time_budget import Shift

# After one of these an observation is its caller's business, and its evidence is spent.
_CALLERS_ACTIONS = ("deleted", "rejected", "corrected", "superseded", "expired")
_CONFIDENCE = 0.7
_ROOM = 4_000


class _Overtaken(Exception):
    """Another write changed what this pass had read."""


def observe(shift: Shift, shelf: ScopeNamespace) -> bool:
    """False if nothing was waiting. A pass that stops early starts again, and skips the themes that it finished."""
    waiting = shelf.waiting(Watched.Stage.OBSERVE)
    until = waiting.aggregate(last=Max("entry"))["last"]
    if until is None:
        return False
    try:
        finished = _Pass(shift, shelf).run(until)
    except _Overtaken:
        return True
    if finished:
        with shift.step():
            backlog.hold(shelf.realm_id)
            waiting.filter(entry__lte=until).update(stage=None)
    return True


def evidence_of(shelf: ScopeNamespace, members: Sequence[UUID]) -> list[State]:
    if len(members) < themes.REPEATS:
        return []
    states = shelf.current(members[: 3 * themes.CITED])
    clocks = Clocks()
    usable = [state for state in states if clocks.status(state) in IN_FORCE and topics.is_evidence(state)]
    return themes.evidence_among(usable, room=_ROOM)


def fingerprint_of(evidence: Sequence[State]) -> int:
    return clues.hashed([(str(one.id), one.text, str(one.expires_at)) for one in evidence])


class _Pass:
    def __init__(self, shift: Shift, shelf: ScopeNamespace) -> None:
        self._shift = shift
        self._shelf = shelf
        self._size = themes.size(shelf)
        self._backdrop = Backdrop(shelf)
        self._themes = list(Theme.objects.filter(**shelf.columns).order_by("-occasions", "id"))
        self._stored = {theme.id for theme in self._themes}
        ids = [theme.observation_id for theme in self._themes if theme.observation_id]
        self._observations = {state.id: state for state in shelf.current(ids)}
        entries = Entry.objects.filter(realm_id=shelf.realm_id, memory_id__in=ids, action__in=_CALLERS_ACTIONS)
        taken_over = set(entries.values_list("memory_id", flat=True))
        self._spent = {id_ for theme in self._themes if theme.observation_id in taken_over for id_ in theme.members}
        self._themes = [theme for theme in self._themes if theme.observation_id not in taken_over]

    def run(self, until: int) -> bool:
        changed = self._shelf.waiting(Watched.Stage.OBSERVE)
        parts = {theme: {*theme.members, theme.observation_id} - {None} for theme in self._themes}
        moved = set(changed.filter(memory_id__in=set().union(*parts.values())).values_list("memory_id", flat=True))
        keys = set(themes.touched(self._shelf, until=until))
        affected = [theme for theme in self._themes if theme.key in keys or moved & parts[theme]]
        # A plan's limit can stop the pass at a new observation, which must not keep an outdated one standing.
        affected.sort(key=lambda theme: self._observation(theme) is None)
        tallies = {one.key: one for one in themes.tally(keys | {theme.key for theme in affected}, self._size)}
        for theme in affected:
            if self._shift.over:
                return False
            self._consider(tallies.pop(theme.key, None), theme)
        for found in list(tallies.values())[: themes.CANDIDATES]:
            if self._shift.over:
                return False
            self._consider(found, None)
        return True

    def _consider(self, found: Tally | None, theme: Theme | None) -> None:
        members = [id_ for id_ in found.members if id_ not in self._spent] if found else []
        others = [other for other in self._themes if other is not theme]
        standing = [other for other in others if self._observation(other)]
        ousted = None
        if found and not self._observation(theme):
            full = len(standing) >= themes.MOST_THEMES
            ousted = themes.displaced(found, standing) if full else None
            if (full and not ousted) or any(themes.overlaps(members, other) for other in others):
                members = []
        evidence = evidence_of(self._shelf, members)
        fingerprint = fingerprint_of(evidence)
        if theme and theme.fingerprint == fingerprint and (self._observation(theme) or not theme.observation_id):
            return
        agreement = self._backdrop.agreement(evidence) if evidence and self._size >= themes.SMALL_SHELF else {}
        coherent = themes.coheres(agreement.values(), standing=self._observation(theme) is not None)
        name = self._name(found.key, evidence) if found and evidence and coherent else None
        if not found or not name:
            if theme:
                self._commit(theme, None, [], None)
            return
        text: str | None = wording.summary(name, evidence, agreement)
        tokens = 0
        charges.require(self._shift.actor, {Meter.STORED_MEMORIES: int(self._observation(theme) is None)})
        if llm := llm_for(self._shift.actor):
            charges.require(self._shift.actor, {Meter.LLM_TOKENS: int(llm.metered)})
            before = self._shift.usage.total
            concluded = wording.conclusion(self._shift, llm, name, evidence)
            tokens = self._shift.usage.total - before if llm.metered else 0
            text = text if concluded and not wording.is_grounded(concluded, evidence) else concluded
        row = Theme(
            **scope_columns(self._shelf.realm_id, self._shelf.scope),
            namespace=self._shelf.namespace,
            key=found.key,
            members=members,
            occasions=found.occasions,
            fingerprint=fingerprint,
        )
        self._commit(theme, row, evidence, self._draft(text, evidence) if text else None, tokens)
        if ousted and row.observation_id:
            self._commit(ousted, None, [], None)

    def _observation(self, theme: Theme | None) -> State | None:
        state = self._observations.get(theme.observation_id) if theme and theme.observation_id else None
        return state if state and state.standing != Standing.DELETED else None

    def _name(self, key: int, evidence: Sequence[State]) -> str | None:
        """A key is a hash, so its word is found again in the evidence."""
        shared = set.intersection(*(set(topics.of(state.text)) for state in evidence))
        topic = next((stem for stem in shared if clues.topic_key(self._shelf, stem) == key), None)
        return topic and topics.name(topic, [state.text for state in reversed(evidence)])

    def _draft(self, text: str, evidence: Sequence[State]) -> Draft:
        actor = self._shift.actor
        fields = {
            **self._shelf.scope.ids,
            "text": text,
            "kind": "observation",
            "namespace": self._shelf.namespace,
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
        actor = self._shift.actor
        before = self._observation(old)
        passages = creating.embed(actor, [draft] if draft else [], checkpoint=self._shift.checkpoint)
        seen = [*evidence, *([before] if before else [])]
        with self._shift.step():
            upkeep = Upkeep(actor, self._shelf.realm_id, seen)
            if not upkeep.unchanged(state.id for state in seen) or self._stored_themes() != self._stored:
                raise _Overtaken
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
                written = self._shelf.current([new.observation_id] if new.observation_id else [])
                self._observations |= {state.id: state for state in written}
            charges.charge(actor, {Meter.LLM_TOKENS: tokens})
            self._stored = self._stored_themes()

    def _stored_themes(self) -> set[int]:
        """A row is replaced whenever its theme is, so these ids tell whether another run has been here."""
        return set(Theme.objects.filter(**self._shelf.columns).values_list("id", flat=True))
