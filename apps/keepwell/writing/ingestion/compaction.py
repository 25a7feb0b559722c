"""Compaction: a worker sums up a conversation's older turns, which stay stored."""

from typing import Annotated

from django.db.models import Q, QuerySet
from pydantic import Field

from keepwell.billing.metering import charges
from keepwell.billing.metering.plans import Meter
from keepwell.core import limits
from keepwell.core.actor import Actor
from keepwell.core.errors import Conflict
from keepwell.core.shapes import Count, JsonObject, Shape
from keepwell.language.inference.chat import Usage
from keepwell.operations import control
from keepwell.operations.models import Operation
from keepwell.operations.runner import Commit, Job
from keepwell.store.policy import evidence
from keepwell.workspaces.projects.llm import llm_for, uses_servers_llm
from keepwell.writing.conversations import reading, selectors, transcript, window
from keepwell.writing.conversations.models import Conversation, Message
from keepwell.writing.conversations.summarizing.llm import by_llm
from keepwell.writing.conversations.summarizing.local import by_rules
from keepwell.writing.conversations.summary import Summary
from keepwell.writing.ingestion.messages import wait_for_earlier_messages

KIND = "compact_conversation"
# How many messages further back to look for the call of a tool result that stays verbatim.
_CALL_WITHIN = 200


class Compaction(Shape):
    keep_messages: Annotated[Count, Field(ge=0, le=limits.MESSAGES)] = 6
    """So many of the latest stay verbatim; more, if that would part a tool call from its result."""


def compact(actor: Actor, name: str, address: selectors.Address, asked: Compaction) -> Operation:
    conversation = selectors.get_conversation(actor, name, address)
    scope = evidence.scope_for_evidence(actor, conversation.scope, conversation.namespace)
    charges.require(actor, {Meter.LLM_TOKENS: int(uses_servers_llm(actor))})
    return control.start(actor, kind=KIND, scope=scope, payload={"thread": conversation.id, **asked.model_dump()})


def process(job: Job) -> Commit:
    conversations = Conversation.objects.filter(realm_id__in=job.actor.realms, id=job.payload["thread"])
    if (conversation := conversations.first()) is None:
        raise _messages_removed()
    wait_for_earlier_messages(job, conversation.scope)  # they may turn out to be private
    turns = Message.objects.filter(thread=conversation, position__gte=conversation.opening)
    # A summary is begun again once a message before its end has been hidden or shown.
    extends_summary = reading.hidden_before(conversation, conversation.summed_up_to) == conversation.summary_omits
    start = conversation.summed_up_to if extends_summary else 0
    cut = _cut(turns.filter(position__gte=start), job.payload["keep_messages"])
    omits = reading.hidden_before(conversation, cut)
    older = turns.filter(position__lt=cut).exclude(position__in=omits)
    count = older.count()
    llm = llm_for(job.actor)
    usage = Usage()
    result: JsonObject = {"conversation_id": conversation.name}
    if cut <= start or not count:
        return lambda: result | {"outcome": "nothing_to_compact"}
    if llm:
        charges.require(job.actor, {Meter.LLM_TOKENS: int(llm.metered)})
        unread = reading.bodies(older.filter(position__gte=start))
        earlier = Summary.model_validate(conversation.summary if start and conversation.summary else {})
        summary = by_llm(llm.chat, earlier, unread, usage=usage, checkpoint=job.checkpoint)
    else:
        summary = by_rules(reading.bodies(older))

    def commit() -> JsonObject:
        transcript.lock_scope(conversation.scope_digest)
        if older.count() < count:
            raise _messages_removed()
        behind = conversations.filter(Q(summed_up_to__lt=cut) | Q(summed_up_to=conversation.summed_up_to))
        behind.update(summary=summary.model_dump(), summed_up_to=cut, summary_omits=omits)
        # The summary is not in the result, which would outlive the conversation.
        tokens = usage.as_json()
        charges.charge(job.actor, {Meter.LLM_TOKENS: usage.total if llm and llm.metered else 0})
        return result | {"outcome": "compacted", "messages": count, "by": "llm" if llm else "local", "tokens": tokens}

    return commit


def _cut(turns: QuerySet[Message], keep: int) -> int:
    """Returns the position of the first message that stays verbatim."""
    rows = list(turns.order_by("-position").values_list("position", "body")[: keep + _CALL_WITHIN])[::-1]
    messages = [reading.parsed(body) for _, body in rows]
    # A call that still waits for its result stays too.
    keep = max(keep, window.pending_count(messages))
    if rows and not keep:
        return rows[-1][0] + 1
    start = max((index for index in window.cut_points(messages) if index <= len(rows) - keep), default=None)
    return 0 if start is None else rows[start][0]


def _messages_removed() -> Conflict:
    return Conflict("The messages were removed before they could be summed up.", code="messages_removed")
