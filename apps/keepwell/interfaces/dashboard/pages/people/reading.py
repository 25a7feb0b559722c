"""People: the project's end users, and all that is remembered about one."""

from typing import Any

from django.db.models import F, Func, OuterRef, QuerySet
from django.db.models.functions import Left

from keepwell.core.actor import Origin, Role
from keepwell.core.errors import NotFound
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.scope import Scope
from keepwell.core.shapes import Name, Paged, Shape
from keepwell.interfaces.dashboard.pages.graph.hubs import hubs
from keepwell.interfaces.dashboard.pages.people import directory
from keepwell.interfaces.dashboard.replies import Render
from keepwell.interfaces.dashboard.routing import page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.recall.profile import profile_of
from keepwell.store.graph.selectors import ACCEPTED
from keepwell.store.memories import shown, visibility
from keepwell.store.memories.clocks import Clocks, clocks_for
from keepwell.store.memories.models import Memory
from keepwell.store.memories.selectors import UNDELETED, Listing, list_memories
from keepwell.store.memories.state import State
from keepwell.writing.conversations import reading, selectors, tools
from keepwell.writing.conversations.models import UNHIDDEN, Conversation, Message
from keepwell.writing.documents.selectors import listed

_SECTIONS = {
    "identity": "Who they are",
    "preferences": "Preferences",
    "people": "People and pets",
    "instructions": "Standing instructions",
    "observations": "Observations",
}


class Search(Paged):
    q: Name | None = None


class UserRef(Shape):
    user_id: Name

    @property
    def scope(self) -> Scope:
        return Scope(self.user_id)


class UserPage(UserRef, Paged):
    pass


def tab(visit: Visit, whose: UserRef, name: str, **context: object) -> Render:
    """Renders one of a person's pages, under the heading and the tabs that they all share."""
    [holding] = directory.user_counts(visit.actor, [whose.user_id])
    return Render(f"people/{name}.html", {"tab": name, "user_id": whose.user_id, "holding": holding, **context})


@page("people", Role.READER)
def people(visit: Visit, query: Search) -> Render:
    found = directory.users(
        visit.actor, containing=(query.q or "").strip(), after=query.cursor or "", limit=query.limit
    )
    holdings = directory.user_counts(visit.actor, found.rows)
    return Render("people/list.html", {"page": found, "holdings": holdings, "query": query})


@page("people/profile", Role.READER)
def person(visit: Visit, query: UserRef) -> Render:
    actor = visit.actor
    clocks = clocks_for(visit.actor)
    profile = profile_of(actor, query.scope, clocks, all_runs=True)
    sections = [(title, items) for name, title in _SECTIONS.items() if (items := getattr(profile, name))]
    [connected] = hubs(actor, [visibility.managed(actor, query.scope)], clocks, each=8)
    return tab(visit, query, "profile", sections=sections, hubs=connected)


@page("people/timeline", Role.READER)
def person_timeline(visit: Visit, query: UserPage) -> Render:
    clocks = clocks_for(visit.actor)
    rows = Memory.objects.filter(
        visibility.managed(visit.actor, query.scope).condition, clocks.condition(ACCEPTED).condition
    )
    found = paginate(rows, ["-valid_from", "-created_at", "-id"], query)
    return tab(visit, query, "timeline", page=found, memories=_shown(found.rows, clocks))


@page("people/memories", Role.READER)
def person_memories(visit: Visit, query: UserPage) -> Render:
    clocks = clocks_for(visit.actor)
    found = list_memories(visit.actor, Listing(**query.model_dump(), status=UNDELETED), clocks)
    return tab(visit, query, "memories", page=found, memories=_shown(found.rows, clocks))


@page("people/conversations", Role.READER)
def person_conversations(visit: Visit, query: UserPage) -> Render:
    messages = Message.objects.filter(thread=OuterRef("id"))
    by_user = messages.filter(UNHIDDEN, role="user", origin=Origin.USER).order_by("position")
    rows = _conversations(visit, query.user_id).annotate(
        kept=messages.values(count=Func(F("row"), function="count")),
        first_words=by_user.values(start=Left("text", 200))[:1],
    )
    return tab(visit, query, "conversations", page=paginate(rows.defer("summary"), NEWEST_FIRST, query))


@page("people/conversations/<int:row>", Role.READER)
def person_conversation(visit: Visit, row: int, query: Paged) -> Render:
    conversation = _conversations(visit, None).filter(id=row).first()
    if conversation is None:
        raise NotFound("There is no such conversation.")
    found = paginate(Message.objects.filter(thread=conversation), ["position"], query)
    context = {"conversation": conversation, "page": found, "turns": list(map(_turn, found.rows))}
    return Render("people/conversation.html", context | {"summary": reading.summary_of(conversation)})


@page("people/documents", Role.READER)
def person_documents(visit: Visit, query: UserPage) -> Render:
    found = paginate(listed(visit.actor, query.scope, None), ["-created_at", "-version_id"], query)
    return tab(visit, query, "documents", page=found)


def _shown(rows: list[Memory], clocks: Clocks) -> list[shown.Memory]:
    return [shown.Memory.of(State.model_validate(row), clocks) for row in rows]


def _conversations(visit: Visit, user_id: str | None) -> QuerySet[Conversation]:
    return selectors.conversations(visit.actor, selectors.Address(user_id=user_id))


def _turn(message: Message) -> dict[str, Any]:
    sent = reading.parsed(message.body)
    results = [result.text for result in tools.results_in(sent)]
    calls = [(call.name, tools.decoded(call.arguments)) for call in tools.calls_in(sent)]
    return {
        "message": message,
        "voice": sent.voices[0],
        "text": "" if sent.spoken in results else sent.spoken,
        "calls": calls,
        "results": results,
    }
