"""Carries out a case's reads, and judges what comes back."""

from collections.abc import Collection, Iterator, Sequence

from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject, parse
from keepwell.evaluation.suites import steps
from keepwell.evaluation.suites.phrases import quoted
from keepwell.evaluation.suites.reports import Fault
from keepwell.evaluation.suites.writes import options
from keepwell.recall.context.assembly import ContextRequest, assemble
from keepwell.recall.search.pipeline import search
from keepwell.recall.search.query import Search
from keepwell.recall.search.ranking import Skipped
from keepwell.store.memories import selectors
from keepwell.store.memories.clocks import IN_FORCE, Status, clocks_for

_TEXTS_SHOWN = 5
_REQUEST_FIELDS = steps.Context.model_fields.keys() - steps.Check.model_fields.keys() - {"context"}
_RETIRED = frozenset({Status.SUPERSEDED, Status.EXPIRED})


def check(step: steps.Check, actor: Actor, moments: Sequence[JsonObject]) -> list[Fault]:
    """Returns a read's faults. `moments` are the `as_of` and `known_at` values at which earlier writes were visible."""
    texts = _read(step, actor)
    faults = [
        Fault(cause=f"{pattern} did not come back.", got=_excerpts(texts) or ["(nothing)"], pattern=pattern)
        for pattern in step.must
        if not any(map(pattern.matches, texts))
    ]
    if step.at_most is not None and len(texts) > step.at_most:
        faults.append(Fault(cause=f"{len(texts)} came back, more than {step.at_most}.", got=_excerpts(texts)))
    others = list(_other_reads(step, actor, moments)) if isinstance(step, steps.EveryRead) else []
    for pattern in step.must_not:
        for how, read in [("", texts), *others]:
            if found := list(filter(pattern.matches, read)):
                faults.append(Fault(cause=f"{pattern} came back{how}.", got=_excerpts(found), pattern=pattern))
                break
    return faults


def _read(step: steps.Check, actor: Actor) -> list[str]:
    match step:
        case steps.Search():
            return _searched(actor, _request_of(step, step.search))
        case steps.EveryRead():
            return _searched(actor, _request_of(step, step.every_read))
        case steps.Context():
            return _assembled(actor, _request_of(step, step.context))
        case steps.Held():
            return _listed(actor, options(step), {Status.PENDING})
        case steps.Retired():
            return _listed(actor, options(step), _RETIRED)
    return _listed(actor, options(step, "as_of"), IN_FORCE)


def _other_reads(step: steps.EveryRead, actor: Actor, moments: Sequence[JsonObject]) -> Iterator[tuple[str, list[str]]]:
    # With no minimum score and the largest limit, order does not matter, so the reranker is turned off.
    widest = _request_of(step, step.every_read) | {"limit": limits.PAGE, "min_score": 0, "rerank": False}
    for clocks in [{}, *moments]:
        when = "".join(f" with {name} {moment:%Y-%m-%d %H:%M:%S}" for name, moment in clocks.items())
        yield f" from a search{when}", _searched(actor, widest | clocks)
        yield f" in a context{when}", _assembled(actor, widest | clocks | {"whole_profile": bool(step.user_id)})
        yield f" in a list{when}", _listed(actor, options(step) | clocks, IN_FORCE | _RETIRED)


def _request_of(step: steps.Ask, query: str) -> JsonObject:
    return options(step, *_REQUEST_FIELDS) | {"query": query, "asked_at": step.at}


def _searched(actor: Actor, request: JsonObject) -> list[str]:
    recall = search(actor, parse(Search, request))
    _require_nothing_skipped(recall.skipped)
    return [result.text for result in recall.results]


def _assembled(actor: Actor, request: JsonObject) -> list[str]:
    context = assemble(actor, parse(ContextRequest, request))
    _require_nothing_skipped(context.skipped)
    return [item.text for section in context.sections for item in section.items]


def _listed(actor: Actor, request: JsonObject, statuses: Collection[Status]) -> list[str]:
    texts = list[str]()
    cursor = None
    while True:
        listing = parse(selectors.Listing, request | {"status": statuses, "limit": limits.PAGE, "cursor": cursor})
        page = selectors.list_memories(actor, listing, clocks_for(actor, listing))
        texts += [row.text for row in page.rows]
        if not (cursor := page.next_cursor):
            return texts


def _require_nothing_skipped(skipped: Sequence[Skipped]) -> None:
    if skipped:
        raise Invalid(
            f"A part of the search failed ({skipped[0].stage}: {skipped[0].detail}), so its results prove nothing."
        )


def _excerpts(texts: Sequence[str]) -> list[str]:
    more = [f"and {len(texts) - _TEXTS_SHOWN} more"] if len(texts) > _TEXTS_SHOWN else []
    return [*map(quoted, texts[:_TEXTS_SHOWN]), *more]
