"""Lists memories for a person who is looking through a whole project."""

from datetime import date
from typing import Annotated, Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import Field

from keepwell.core.actor import Actor, Origin
from keepwell.core.errors import Invalid
from keepwell.core.paging import Page, paginate
from keepwell.core.shapes import Instant, Paged
from keepwell.core.sql import all_of, sql
from keepwell.store.memories.clocks import IN_FORCE, Clocks, Status
from keepwell.store.memories.models import Memory
from keepwell.store.memories.selectors import UNDELETED, Selection
from keepwell.store.passages import terms
from keepwell.store.passages.space import ACTIVE_ID

_LATEST_SAID_FIRST = ("-valid_from", "-row")


class Browsing(Selection, Paged):
    q: Annotated[str, Field(max_length=200)] = ""
    """Words that it must all have, or its id."""
    status: Status | Literal["all", "conflicted"] | None = None
    """Those in force, unless given."""
    origin: Origin | None = None
    as_of: Instant | None = None
    since: date | None = None
    until: date | None = None
    """Both are days on which it may have been said, in UTC."""

    @property
    def statuses(self) -> frozenset[Status]:
        if isinstance(self.status, Status):
            return frozenset({self.status})
        return UNDELETED if self.status == "all" else IN_FORCE


def browse(actor: Actor, asked: Browsing, clocks: Clocks) -> Page[Memory]:
    rows = _matching(actor, asked, clocks)
    # The index is in order only within one realm, so each gives its first rows, and the page is cut from those.
    further = asked.model_copy(update={"limit": asked.limit + 1})
    leading = [paginate(rows.filter(realm_id=realm), _LATEST_SAID_FIRST, further).rows for realm in actor.realms]
    return paginate(
        Memory.objects.filter(row__in=[one.row for realm in leading for one in realm]), _LATEST_SAID_FIRST, asked
    )


def _matching(actor: Actor, asked: Browsing, clocks: Clocks) -> QuerySet[Memory]:
    if asked.since and asked.until and asked.since > asked.until:
        raise Invalid.field("since", "must not be after until")
    rows = Memory.objects.filter(all_of([asked.condition(actor), clocks.condition(asked.statuses)]).condition)
    if asked.origin:
        rows = rows.filter(origin=asked.origin)
    if asked.since:
        rows = rows.filter(sql("valid_from >= %s", asked.since).condition)
    if asked.until:
        rows = rows.filter(sql("valid_from < %s + 1", asked.until).condition)
    if asked.status == "conflicted":
        rows = rows.exclude(conflicts_with=[])
    if text := asked.q.strip():
        rows = rows.filter(_saying(text))
    return rows.only("valid_from")


def _saying(text: str) -> Q:
    """Matches the memory with this id, or else the memories that have all of these words."""
    try:
        return Q(id=UUID(text))
    except ValueError:
        stems = [stem for (stem,) in sql("SELECT lexeme FROM unnest(%s)", terms.query_lexemes(text)).fetch()]
    if not stems:
        # The index leaves out punctuation, and words such as "the".
        return Q(text__icontains=text)
    having = sql(
        "passage_key IN (SELECT p.key FROM passages_passage p WHERE p.space_id = %(space)s AND p.lexemes @@ %(words)s)",
        space=ACTIVE_ID,
        words=terms.matching(stems, "&", as_prefixes=True),
    )
    return Q(having.condition)
