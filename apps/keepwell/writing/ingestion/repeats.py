"""Recognises a fact that says again, in other words, what a memory already says."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from uuid import UUID

from keepwell.core.actor import Actor
from keepwell.core.sql import all_of, joined, sql
from keepwell.store.actions.placing import Draft
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.models import Memory
from keepwell.store.memories.relations import USER, Relation
from keepwell.store.memories.state import STATEMENT, State
from keepwell.store.passages import terms
from keepwell.store.passages.space import ACTIVE_ID
from keepwell.writing.extraction.sameness import Gist, anchors, gist, same, stem

_BATCH = 100
_CANDIDATES_EACH = 20
# A paraphrase has the same content words, and at most this many others.
_SLACK = 10


class _StatementIndex:
    """An index of statements by their words and by their claim."""

    def __init__(self, realm_id: UUID) -> None:
        self._realm_id = realm_id
        self._by_key: dict[object, dict[UUID, State]] = defaultdict(dict)

    def add(self, state: State) -> None:
        for key in self._keys(state):
            self._by_key[key].setdefault(state.id, state)

    def repeated_by(self, new: State) -> State | None:
        alike = chain.from_iterable(self._by_key[key].values() for key in self._keys(new))
        return next((old for old in alike if repeats(new, old)), None)

    def _keys(self, state: State) -> list[object]:
        return [frozenset(word.stem for word in gist(state.text)) - {USER}, state.slot(self._realm_id)]


def reword_repeats(actor: Actor, drafts: Sequence[Draft], *, checkpoint: Callable[[], None]) -> list[Draft]:
    """Gives each paraphrase the earlier wording, so that it is stored as an exact repeat. The drafts share a scope."""
    if not drafts:
        return []
    realm_id = actor.realm_of(drafts[0].state.scope)
    known = _StatementIndex(realm_id)
    result = []
    for start in range(0, len(drafts), _BATCH):
        checkpoint()
        batch = drafts[start : start + _BATCH]
        for state in _candidates(realm_id, [draft.state for draft in batch]):
            known.add(state)
        for draft in batch:
            if earlier := known.repeated_by(draft.state):
                wording = {name: getattr(earlier, name) for name in STATEMENT}
                draft = replace(draft, state=draft.state.but(**wording))
            else:
                known.add(draft.state)
            result.append(draft)
    return result


def repeats(new: State, old: State) -> bool:
    """Returns whether `new` says what `old` says, and no more."""
    alike = ("scope", "app", "namespace", "kind", "occurred_start", "occurred_end", "key", "value", "episode")
    if any(getattr(new, name) != getattr(old, name) for name in alike):
        return False
    ours = new.claim
    theirs = old.claim
    if ours and theirs and (ours.question, ours.stance) == (theirs.question, theirs.stance):
        # "Lives in Cork" after "has moved to Cork": the claim is all that either says.
        if not ours.negated and _beyond(ours, new.text) == () and _is_bare(theirs, old.text):
            return True
    elif ours and (ours.one_at_a_time or ours.negated):
        return False  # in the old wording it would retire nothing
    return same(gist(new.text), gist(old.text))


def _beyond(claim: Relation, text: str) -> Gist | None:
    """Returns the words of a text that its claim does not cover, or None if the text is too long to tell."""
    stated = f"{claim.subject.name}'s {claim.predicate.replace('_', ' ')} {claim.object.name} to follow"
    known = {word.stem for word in gist(stated)}
    return tuple(word for word in gist(text) if word.stem not in known) if gist(text) else None


def _is_bare(claim: Relation, text: str) -> bool:
    """Returns whether the text is just the claim, perhaps with another verb in place of the predicate's."""
    beyond = _beyond(claim, text)
    [verb, *_] = claim.predicate.split("_")
    return beyond == () or (len(beyond or ()) == 1 and stem(verb) not in {word.stem for word in gist(text)})


def _candidates(realm_id: UUID, states: Sequence[State]) -> Iterable[State]:
    """Returns the stored memories that have the same claim or the same key words. Each is one lookup in an index."""
    limit = _CANDIDATES_EACH * len(states)
    scope_digest = states[0].scope.digest(realm_id)
    in_force = all_of([sql("realm_id = %s", realm_id), Clocks().condition(IN_FORCE)])
    slots = [state.slot(realm_id) for state in states]
    found = [
        sql(
            "SELECT row FROM memories_memory WHERE slot = ANY(%(slots)s) AND %(in_force)s",
            slots=slots,
            in_force=in_force,
        )
    ]
    phrases = [" ".join(words) for state in states for words in anchors(gist(state.text))]
    if wanted := {" ".join(terms.query_words(words)) for words in phrases}:
        found.append(
            sql(
                """SELECT row FROM (
                       SELECT key, length FROM passages_passage
                       WHERE lexemes @@ (%(query)s) AND scope_digest = %(scope_digest)s
                           AND space_id = %(space_id)s AND length <= %(longest)s
                       ORDER BY length LIMIT %(limit)s
                   ) passage, LATERAL (
                       SELECT row FROM memories_memory WHERE passage_key = passage.key AND %(in_force)s LIMIT 5
                   ) memory""",
                query=joined(" || ", (sql(f"plainto_tsquery('{terms.LANGUAGE}', %s)", words) for words in wanted)),
                scope_digest=scope_digest,
                space_id=ACTIVE_ID,
                longest=max(len(terms.passage_words(state.text)) for state in states) + _SLACK,
                limit=limit,
                in_force=in_force,
            )
        )
    rows = Memory.objects.filter(sql("row = ANY(ARRAY(%s))", joined(" UNION ALL ", found)).condition)
    return map(State.model_validate, rows.order_by("created_at")[: 2 * limit])
