"""A LangGraph store that keeps each item as a keyed memory.

The item's value is kept in the memory's metadata, since search reads a memory's `value` whatever `index` says.
"""

import asyncio
import json
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    InvalidNamespaceError,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    get_text_at_path,
)

from keepwell.client.clients import Keepwell
from keepwell.client.encoding import as_json
from keepwell.client.errors import Conflict, KeepwellError, NotFound
from keepwell.client.fields import Origin
from keepwell.client.langgraph import addresses
from keepwell.client.langgraph.addresses import USER, Namespace
from keepwell.client.langgraph.filters import conditions
from keepwell.client.plans import PAGE
from keepwell.client.replies import Memory, WrittenMemory

_IN_FORCE = ("active", "stale")
_TEXT_CHARACTERS = 32_000
_SEARCHED_USERS = 100
_NO_TEXT = "(not indexed)"


class NotStored(KeepwellError):
    """Policy kept a put or a delete from taking effect. `review_id` is set if a put awaits review."""

    def __init__(self, message: str, review_id: str | None = None) -> None:
        super().__init__(message)
        self.review_id = review_id


class KeepwellStore(BaseStore):
    """A store in Keepwell. `user_namespaces` says which namespaces belong to a user; `*` matches any label."""

    supports_ttl = True

    def __init__(
        self,
        client: Keepwell | None = None,
        *,
        user_namespaces: Sequence[Namespace] = (("users", USER), ("memories", USER)),
        agent_id: str | None = None,
        namespace: str = "langgraph",
        origin: Origin | None = None,
        fields: Sequence[str] | None = None,
        ttl: TTLConfig | None = None,
    ) -> None:
        if not isinstance(client, Keepwell | None):
            raise TypeError("Pass a Keepwell. It serves the async methods too.")
        if any(isinstance(pattern, str) or pattern.count(USER) != 1 for pattern in user_namespaces):
            raise ValueError(f"Each of user_namespaces must be a tuple that has {USER!r} once.")
        self.client = client or Keepwell()
        self.ttl_config = ttl
        self._patterns = user_namespaces
        self._namespace = namespace
        self._origin = origin
        self._fields = fields
        self._named_agent = agent_id

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """As in LangGraph's own stores, reads see the store as it was before, and the last put of a key wins."""
        ops = list(ops)
        results = [self._read(op) for op in ops]
        writes = {(tuple(op.namespace), op.key): op for op in ops if isinstance(op, PutOp)}.values()
        puts = [self._memory_for(op, op.value) for op in writes if op.value is not None]
        for start in range(0, len(puts), PAGE):
            chunk = puts[start : start + PAGE]
            for sent, written in zip(chunk, self.client.memories.add_many(chunk).results, strict=True):
                _require_stored(sent, written)
        for op in writes:
            if op.value is None:
                self._delete(op)
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        # This uses a thread, because a store outlives event loops and an async connection does not.
        return await asyncio.to_thread(self.batch, list(ops))

    @cached_property
    def _bound(self) -> dict[str, str]:
        return self.client.whoami().bound

    @property
    def _agent_id(self) -> str:
        return self._named_agent or self._bound.get("agent_id", "langgraph")

    def _user_of(self, namespace: Namespace) -> str | None:
        return addresses.user_of(namespace, self._patterns) or self._bound.get("user_id")

    def _selection(self, prefix: Namespace, *more: Mapping[str, Any], exact: bool = False) -> dict[str, Any]:
        """Returns arguments for list, search and delete that reach only this store's items under the prefix."""
        own: dict[str, Any] = {"namespace": self._namespace, "agent_id": self._agent_id}
        own |= {"run_id": self._bound.get("run_id"), "key": {"contains": addresses.folder(prefix)}}
        ids = {"agent_id": self._agent_id}
        if exact or not addresses.spans_users(prefix, self._patterns):
            user = self._user_of(prefix)
            own["user_id"] = user
            if user:
                ids["user_id"] = user
        return {**ids, "filters": {"and": [own, *more]}}

    def _item_selection(self, op: GetOp | PutOp) -> dict[str, Any]:
        key = addresses.key_of(op.namespace, op.key)
        return {**self._selection(op.namespace, exact=True), "namespace": self._namespace, "key": key}

    def _listed(self, selection: Mapping[str, Any]) -> Iterator[Memory]:
        """Lists the selected items, except those that a key bound to a user stored in a namespace with no owner."""
        found = self.client.memories.list(status=",".join(_IN_FORCE), **selection)
        return (memory for memory in found if memory.user_id == self._user_of(_address(memory)[0]))

    def _read(self, op: Op) -> Result:
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        labels = op.namespace_prefix if isinstance(op, SearchOp) else op.namespace
        if not all(isinstance(label, str) and label for label in labels):
            raise InvalidNamespaceError(f"Namespace labels must be strings that are not empty: {labels}")
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, GetOp) and (memory := next(self._listed(self._item_selection(op)), None)):
            self._refresh(op, memory)
            return Item(**_item(memory))
        return None

    def _search(self, op: SearchOp) -> list[SearchItem]:
        wanted = list(conditions(op.filter or {}))
        ranked = self._ranked(op, op.query, wanted) if op.query and op.query.strip() and op.limit else []
        ranked_ids = {memory.id for memory, _ in ranked}
        listed = self._listed(self._selection(op.namespace_prefix, *wanted))
        rest = ((memory, None) for memory in listed if memory.id not in ranked_ids)
        page = list(islice(chain(ranked, rest), op.offset, op.offset + op.limit))
        for memory, _ in page:
            self._refresh(op, memory)
        return [SearchItem(**_item(memory), score=score) for memory, score in page]

    def _ranked(self, op: SearchOp, query: str, wanted: list[dict[str, Any]]) -> list[tuple[Memory, float]]:
        if op.offset + op.limit > PAGE:
            raise ValueError(f"With a query, offset and limit may add up to at most {PAGE}.")
        selection = self._selection(op.namespace_prefix, {"metadata.indexed": True}, *wanted)
        users = {selection.pop("user_id", None)}
        if addresses.spans_users(op.namespace_prefix, self._patterns):
            users = self._users_in(selection)  # A search covers only one user, so each is searched separately.
        found = []
        for user in users:
            for result in self.client.search(query, user_id=user, limit=op.offset + op.limit, **selection).results:
                memory = result.memory
                if memory and memory.user_id == user == self._user_of(_address(memory)[0]):
                    found.append((memory, result.score))
        return sorted(found, key=lambda pair: -pair[1])

    def _users_in(self, selection: Mapping[str, Any]) -> set[str | None]:
        users = set()
        for memory in self._listed(selection):
            users.add(memory.user_id)
            if len(users) > _SEARCHED_USERS:
                raise ValueError(f"A query may span at most {_SEARCHED_USERS} users. Name one in the prefix.")
        return users

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        wanted = op.match_conditions or ()
        prefix = next((condition.path for condition in wanted if condition.match_type == "prefix"), ())
        memories = self._listed(self._selection(tuple(takewhile(lambda label: label != "*", prefix))))
        found = {_address(memory)[0] for memory in memories}
        kept = {one[: op.max_depth] for one in found if all(addresses.matches(one, each) for each in wanted)}
        return sorted(kept)[op.offset : op.offset + op.limit]

    def _memory_for(self, op: PutOp, value: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(value, Mapping):
            raise TypeError(f"An item's value must be a dict, not a {type(value).__name__}.")
        text = "" if op.index is False else _text(value, self._fields if op.index is None else op.index)
        return {
            "user_id": self._user_of(op.namespace),
            "agent_id": self._agent_id,
            "namespace": self._namespace,
            "key": addresses.key_of(op.namespace, op.key),
            "text": text or _NO_TEXT,
            "metadata": {"value": value, "indexed": bool(text), "ttl": op.ttl},
            "expires_at": None if op.ttl is None else _in_minutes(op.ttl),
            "origin": self._origin,
        }

    def _delete(self, op: PutOp) -> None:
        deleted = self.client.memories.delete_all(**self._item_selection(op))
        if deleted.held or deleted.refused:
            verdict = "holds its deletion for review" if deleted.held else "does not let this key delete it"
            raise NotStored(f"{addresses.key_of(op.namespace, op.key)} was not deleted: policy {verdict}.")

    def _refresh(self, op: GetOp | SearchOp, memory: Memory) -> None:
        if op.refresh_ttl and (ttl := memory.metadata.get("ttl")):
            with suppress(Conflict, NotFound):  # Someone has changed or deleted it since it was read.
                self.client.memories.update(memory.id, expires_at=_in_minutes(ttl), version=memory.version)


def _address(memory: Memory) -> tuple[Namespace, str]:
    return addresses.address_of(memory.key or "")


def _item(memory: Memory) -> dict[str, Any]:
    namespace, key = _address(memory)
    times = {"created_at": memory.created_at, "updated_at": memory.updated_at}
    return {"namespace": namespace, "key": key, "value": memory.metadata.get("value", {}), **times}


def _text(value: Mapping[str, Any], paths: Sequence[str] | None) -> str:
    plain = json.loads(as_json(value))
    if paths is None:
        lines = [f"{name}: {one if isinstance(one, str) else as_json(one).decode()}" for name, one in plain.items()]
    else:
        lines = [text for path in paths for text in get_text_at_path(plain, path)]
    return "\n".join(lines).strip()[:_TEXT_CHARACTERS]


def _in_minutes(minutes: float) -> datetime:
    return datetime.now(UTC) + timedelta(minutes=minutes)


def _require_stored(sent: Mapping[str, Any], written: WrittenMemory) -> None:
    if written.outcome == "held":
        raise NotStored(f"{written.key} is not stored yet: the rule {written.rule} holds it.", written.review_id)
    if written.status == "superseded":
        raise NotStored(f"{written.key} was not stored: it has a value of a higher origin, or from a later time.")
    if written.redactions:
        warnings.warn(f"Keepwell redacted an item's {', '.join(written.redactions)}.", stacklevel=4)
    elif _comparable(written.metadata.get("value")) != _comparable(sent["metadata"]["value"]):
        raise NotStored(f"{written.key} was not stored: policy does not let this key change it.")


def _comparable(value: object) -> object:
    """Reads every number as a float, since PostgreSQL gives a large float back as an integer."""
    return json.loads(as_json(value), parse_int=float)
