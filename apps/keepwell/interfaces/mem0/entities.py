"""Mem0's entities: the users, agents, apps and runs that have memories."""

from collections import Counter
from contextlib import suppress

from django.db.models import Q
from django.http import HttpRequest

from keepwell.core import limits
from keepwell.core.actor import Actor, Role
from keepwell.core.errors import Forbidden, Invalid, NotFound
from keepwell.core.shapes import JsonObject
from keepwell.core.sql import all_of, sql
from keepwell.interfaces.mem0 import changing, owners
from keepwell.interfaces.mem0.options import Paging
from keepwell.interfaces.mem0.owners import HasId
from keepwell.interfaces.mem0.routing import Answer, route
from keepwell.store.memories import visibility
from keepwell.store.memories.clocks import IN_FORCE, Clocks
from keepwell.store.memories.state import APP
from keepwell.writing.conversations import removal, selectors
from keepwell.writing.conversations.models import Conversation, Message

_KINDS = ("user", "agent", "app", "run")
# The rows without a name count the entities of each type. The others are one page of entities.
_ENTITIES = """
WITH entities AS (
    SELECT type, name, count(*) FILTER (WHERE %(in_force)s) AS memories,
           min(created_at) AS first, max(updated_at) AS last
    FROM memories_memory, LATERAL (
        SELECT 'user', user_id WHERE user_id <> ''
        UNION SELECT 'agent', agent_id WHERE %(real_agent)s
        UNION SELECT 'app', jsonb_array_elements_text(%(apps)s)
        UNION SELECT 'run', run_id WHERE run_id <> ''
        UNION SELECT 'run', jsonb_array_elements_text(%(runs)s) WHERE run_id = ''
    ) AS carried (type, name)
    WHERE known_to IS NULL AND NOT hidden AND %(visible)s GROUP BY type, name
)
SELECT type, NULL AS name, count(*) AS total, NULL AS first, NULL AS last FROM entities GROUP BY type
UNION ALL
(SELECT * FROM entities ORDER BY array_position(%(kinds)s::text[], type), name OFFSET %(offset)s LIMIT %(limit)s)"""


@route("GET /v1/entities/", Role.READER)
def list_entities(actor: Actor, request: HttpRequest, query: Paging) -> JsonObject:
    """Unless a page is asked for, the first holds them all: a client's `reset` deletes only what that lists."""
    paging = query if query.model_fields_set else query.model_copy(update={"page_size": limits.MEM0_ENTITIES})
    rows = sql(
        _ENTITIES,
        in_force=Clocks().condition(IN_FORCE),
        real_agent=owners.REAL_AGENT,
        apps=owners.APPS,
        runs=owners.RUNS,
        visible=visibility.unshared(actor),
        kinds=list(_KINDS),
        offset=paging.window.start,
        limit=paging.page_size,
    ).fetch()
    totals = Counter({kind: count for kind, name, count, *_ in rows if name is None})
    if not query.model_fields_set:
        limits.require_within(totals.total(), paging.page_size, field="page", unit="entities, so ask for one")
    results = [
        {"id": name, "name": name, "type": kind, "owner": None, "metadata": {}}
        | {"total_memories": count, "created_at": first, "updated_at": last}
        for kind, name, count, first, last in rows
        if name is not None
    ]
    return paging.page_of(results, totals.total(), request) | {f"total_{kind}s": totals[kind] for kind in _KINDS}


@route("DELETE /v1/entities/{kind}/{name}/", Role.AGENT)
@route("DELETE /v2/entities/{kind}/{name}/", Role.AGENT)
def delete_entity(actor: Actor, kind: str, name: str) -> Answer:
    """An entity with no memories is no error, since a client's `reset` deletes an agent after that agent's users."""
    if kind not in _KINDS:
        raise Invalid.field("type", f"must be one of {', '.join(_KINDS)}")
    limits.require_within(len(name), limits.ID_CHARACTERS, field="name", unit="characters")
    entity = HasId(f"{kind}_id", [name])
    # Conversations go first, so that an add that is still under way finds its messages gone.
    _delete_conversations(actor, entity)
    status, reply = changing.delete_matching(actor, entity)
    if reply["refused"]:
        # The clients take any other status for success, and show nothing of the reply.
        raise Forbidden(reply["message"], code="policy_refused")
    return status, reply


def _delete_conversations(actor: Actor, entity: HasId) -> None:
    carrying = all_of([visibility.unshared(actor), entity.in_message()]).condition
    # A conversation's app is recorded only on its messages.
    thread_ids = Message.objects.filter(carrying).values("thread_id")
    found = Conversation.objects.filter(Q(id__in=thread_ids) if entity.name == APP else carrying)
    for one in found.exclude(namespace="policy").defer("summary"):
        with suppress(NotFound):  # Another request may have deleted it.
            removal.delete_conversation(actor, one.name, selectors.Address(**one.scope.ids, namespace=one.namespace))
