"""Builds the state that a memory would have from what a caller proposes. Nothing here uses the database."""

from datetime import datetime
from typing import Any, TypeVar
from uuid import uuid4

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.core.shapes import DEFAULT_NAMESPACE, parse
from keepwell.core.storable import as_stored
from keepwell.core.times import in_offset, offset_seconds
from keepwell.language.dates import occurred
from keepwell.store.actions import rewording
from keepwell.store.actions.proposals import WORDING, Content, Correction
from keepwell.store.memories.kinds import Kind
from keepwell.store.memories.state import Sighting, State
from keepwell.store.policy.verdicts import Verdict
from keepwell.store.redaction import Redactor
from keepwell.store.redaction.names import is_opaque

C = TypeVar("C", bound=Content)

_NEVER_NULL = ("text", "kind", "namespace", "timestamp", "origin", "confidence")
_EMPTY: dict[str, object] = {"key": "", "metadata": {}, "relations": (), "entities": ()}
_CONTENT = ("text", "value", "episode", "procedure")


def wording(content: Content) -> dict[str, Any]:
    """Returns, as JSON, the fields that can hold a caller's own words."""
    return content.model_dump(mode="json", include=WORDING, exclude_none=True)


def redacted(content: C, redactor: Redactor, *, key: str = "") -> C:
    """Returns the content without its secrets. `key` is the memory's own, for a correction that names none."""
    before = sum(redactor.found.values())
    changes = {name: redactor.json(value) for name, value in wording(content).items()}

    def redact_as(holder: dict[str, Any], field: str, name: str) -> None:
        [holder[field]] = redactor.json({name: holder[field]}).values()

    # A key or a predicate can say that its value is a secret, as a member's name can.
    if (key := content.key or key) and content.value is not None:
        redact_as(changes, "value", key)
    if key and content.text and is_opaque(content.text, 6):
        redact_as(changes, "text", key)
    for relation in changes.get("relations", ()):
        if is_opaque(relation["object"]["name"], 6):
            redact_as(relation["object"], "name", relation["predicate"].removeprefix("has_"))
    if sum(redactor.found.values()) == before:
        return content
    # A second pass finds a secret that stands alone in one field, and is only known for one from a later field.
    changes = {name: redactor.json(value) for name, value in changes.items()}
    return parse(type(content), content.model_dump(exclude_unset=True) | changes)


def secrets_in(content: Content) -> dict[str, int]:
    """Counts, by kind, the secrets that redaction would take out of the content."""
    redactor = Redactor()
    redacted(content, redactor)
    return dict(redactor.found)


def kind_of(content: Content) -> Kind:
    if content.kind:
        return content.kind
    if content.episode:
        return "episodic"
    return "procedural" if content.procedure else "semantic"


def drafted(actor: Actor, scope: Scope, content: Content, *, now: datetime) -> State:
    """Returns the first state of a new memory. `dated` adds the days that its text speaks of."""
    structure = content.episode or content.procedure
    text = content.text or (structure and structure.describe())
    if not text:
        raise Invalid.field("text", "is required")
    sighting = Sighting(
        at=content.timestamp or now,
        origin=actor.origin_in(scope, content.origin),
        confidence=1 if content.confidence is None else content.confidence,
        expires_at=content.expires_at,
    )
    state = State(
        id=uuid4(),
        scope=scope,
        kind=kind_of(content),
        namespace=content.namespace or DEFAULT_NAMESPACE,
        key=content.key or "",
        text=text,
        value=as_stored(content.value),
        episode=content.episode,
        procedure=content.procedure,
        relations=content.relations or (),
        entities=content.entities or (),
        metadata=content.metadata or {},
        origin=sighting.origin,
        confidence=sighting.confidence,
        sightings=(sighting,),
        valid_from=sighting.at,
        expires_at=sighting.expires_at,
        created_by=actor.signature,
        created_at=now,
        updated_at=now,
        last_verified_at=min(sighting.at, now),
        offset_seconds=offset_seconds(content.timestamp or now),
    )
    return _consistent(state)


def recorded(draft: State, *, now: datetime, timed: bool) -> State:
    """Returns the draft with the ledger's time as its time of creation. Unless `timed`, it was also said then."""
    state = draft.but(created_at=now)
    return state if timed else said_with(state, at=now).but(last_verified_at=now)


def corrected(state: State, correction: Correction, *, origin: Origin, now: datetime) -> State:
    """Returns the state with the correction applied. What that does to its slot is not worked out here."""
    given = {name: getattr(correction, name) for name in correction.named}
    for name in _NEVER_NULL:
        if name in given and given[name] is None:
            raise Invalid.field(name, "cannot be null")
    if not given:
        raise Invalid("Name at least one field to change.")
    if "value" in given:
        given["value"] = as_stored(given["value"])
    plain = {name: given[name] for name in (*_CONTENT, "kind", "namespace") if name in given}
    plain |= {name: given[name] or empty for name, empty in _EMPTY.items() if name in given}
    after = state.but(**(rewording.outdated_by(state, given.get("text", state.text)) | plain))
    # A text that was generated from an episode or a procedure follows it.
    old = state.episode or state.procedure
    new = after.episode or after.procedure
    if old and new and "text" not in given and state.text == old.describe():
        after = after.but(text=new.describe())
    said: dict[str, Any] = {name: given[name] for name in ("confidence", "expires_at") if name in given}
    if "timestamp" in given:
        said["at"] = given["timestamp"]
    reworded = not {*_CONTENT, "relations"}.isdisjoint(after.differences(state))
    if after.text != state.text or "timestamp" in given:
        first_said = in_offset(state.valid_from, state.offset_seconds)
        after = dated(after, correction.timestamp or first_said)
    if reworded or "origin" in given:
        said["origin"] = origin  # Whoever rewrites a memory vouches for it.
    return _consistent(said_with(after, **said).but(last_verified_at=now if reworded else state.last_verified_at))


def with_policy_expiry(state: State, verdict: Verdict, *, new: bool) -> State:
    """Returns the state with the verdict's retention applied and, if it is `new`, its default expiry."""
    expires_at = state.expires_at
    if new and expires_at is None and verdict.default_expiry:
        expires_at = state.created_at + verdict.default_expiry
    if verdict.retention:
        latest = state.created_at + verdict.retention
        expires_at = min(expires_at or latest, latest)
    return state if expires_at == state.expires_at else said_with(state, expires_at=expires_at)


def said_with(state: State, **fields: Any) -> State:
    """Returns the state with these fields set on every sighting, and on the memory itself."""
    sightings = tuple(dict.fromkeys(Sighting(**(dict(sighting) | fields)) for sighting in state.sightings))
    summary = {"valid_from" if name == "at" else name: getattr(sightings[0], name) for name in fields.keys() - {"turn"}}
    return state.but(sightings=sightings, **summary)


def dated(state: State, said_at: datetime) -> State:
    """Returns the state with the days that its text speaks of, such as "yesterday", counted from `said_at`."""
    start, end = occurred(state.text, said_at) or (None, None)
    return state.but(occurred_start=start, occurred_end=end, offset_seconds=offset_seconds(said_at))


def _consistent(state: State) -> State:
    for name, kind in (("episode", "episodic"), ("procedure", "procedural")):
        if getattr(state, name) and state.kind != kind:
            raise Invalid.field(name, f"belongs to a memory of kind {kind}, not {state.kind}")
    return state
