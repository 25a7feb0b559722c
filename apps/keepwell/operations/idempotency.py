"""Makes a repeated write return its first reply."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import cast
from uuid import UUID, uuid5

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from keepwell.core.actor import Actor
from keepwell.core.crypto import seal, unseal
from keepwell.core.database import lock
from keepwell.core.errors import Conflict, Forbidden, Unprocessable
from keepwell.operations.models import ERASURE, StoredReply
from keepwell.operations.tombstones import covering, scopes_in

KEPT_FOR = timedelta(hours=24)
_REMOVED = 410
_SEALED = b"sealed "
_UUID = re.compile(rb"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    replayed: bool = False


def once(actor: Actor, *, route: str, key: str, request: object, write: Callable[[], Reply]) -> Reply:
    """Runs `write` once for this key, and returns the stored reply to any repeat.

    The effect and its reply commit together. A write that raises stores nothing, and may be tried again.
    """
    reply_id = uuid5(actor.project_id, json.dumps([str(actor.key_id), route, key]))
    # The digest is keyed, because the request may hold a secret that is redacted everywhere else.
    digest = salted_hmac("idempotency", json.dumps(request, sort_keys=True), algorithm="sha256").hexdigest()
    with transaction.atomic():
        lock(f"reply {reply_id}")
        if stored := StoredReply.objects.filter(id=reply_id, project_id=actor.project_id).first():
            if stored.status == _REMOVED:
                raise Conflict(
                    "This request was carried out before, and what it wrote has since been removed for good.",
                    code="reply_erased",
                )
            if stored.request_digest != digest:
                raise Unprocessable(
                    "This Idempotency-Key was already used with a different request.", code="idempotency_key_reused"
                )
            return Reply(stored.status, _unsealed_body(stored), replayed=True)
        try:
            reply = write()
        except Forbidden as error:
            refusal = error  # it is raised after the commit, so that policy's record of the refusal is kept
        else:
            StoredReply.objects.create(
                id=reply_id,
                project_id=actor.project_id,
                request_digest=digest,
                status=reply.status,
                body=_to_store(reply_id, reply.body),
                mentions=_mentions(actor, request, reply),
            )
            return reply
    raise refusal


def blank(replies: QuerySet[StoredReply]) -> int:
    """Erases the replies' content. The rows stay, since a late retry that found none would write the same again."""
    return replies.update(status=_REMOVED, body=b"", request_digest="", mentions=[])


def _to_store(reply_id: UUID, body: bytes) -> bytes:
    """Returns the body as it is stored. A reply that hands out a `secret` is encrypted."""
    return _SEALED + seal(body.decode(), purpose=f"reply {reply_id}") if "secret" in json.loads(body) else body


def _unsealed_body(stored: StoredReply) -> bytes:
    body = bytes(stored.body)
    if not body.startswith(_SEALED):
        return body
    # Decrypting cannot fail: under another SECRET_KEY, the request's digest would not have matched.
    return cast(str, unseal(body.removeprefix(_SEALED), purpose=f"reply {stored.id}")).encode()


def _mentions(actor: Actor, request: object, reply: Reply) -> list[UUID]:
    """Returns the record ids and scope digests by which an erasure finds this reply."""
    body = json.loads(reply.body)
    if body.get("kind") == ERASURE:
        return []  # the reply to an erasure quotes nothing, and must survive that erasure
    scopes = {actor.bound, *scopes_in([request, body])}
    digests = {ids.digest(actor.project_id) for scope in scopes for ids in covering(scope)}
    return list(digests | {UUID(found.decode()) for found in _UUID.findall(reply.body)})


def forget_old_replies(_workspace_id: UUID) -> None:
    StoredReply.objects.filter(created_at__lt=timezone.now() - KEPT_FOR).delete()
