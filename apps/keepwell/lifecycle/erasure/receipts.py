"""Signs and verifies the orders and receipts of erasures. Verifying needs neither settings nor a database."""

import json
from datetime import datetime
from typing import Any, Literal, TypeVar
from uuid import UUID

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.utils.encoding import force_bytes
from pydantic import BaseModel, ConfigDict

from keepwell.core.errors import Invalid

Subject = Literal["ids", "project", "workspace"]


class Order(BaseModel):
    """An erasure as it was accepted."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    id: UUID
    subject: Subject
    workspace_id: UUID
    project_id: UUID | None = None
    named: list[str] = []
    """Which of `user_id`, `agent_id` and `run_id` it named."""
    digests: dict[UUID, str] = {}
    """A keyed digest of those ids, for the project and for each of its branches."""
    key_id: UUID | None
    """Who asked. Null for a command on the server."""
    requested_at: datetime
    public_key: str = ""
    signature: str = ""
    """Ed25519, in hex, of the other members as JSON with sorted keys and no spaces."""


class Receipt(Order):
    erased_at: datetime
    """All that was written before this has gone."""
    counts: dict[str, int]
    """What was removed, by store."""


O = TypeVar("O", bound=Order)  # noqa: E741


def public_key() -> str:
    return _private_key().public_key().public_bytes_raw().hex()


def signed(order: O) -> O:
    order = order.model_copy(update={"public_key": public_key()})
    return order.model_copy(
        update={"signature": _private_key().sign(_signed_bytes(order.model_dump(mode="json"))).hex()}
    )


def receipt_for(order: Order, *, erased_at: datetime, counts: dict[str, int]) -> Receipt:
    return signed(Receipt(**dict(order), erased_at=erased_at, counts=dict(sorted(counts.items()))))


def verified(saved: bytes, trusted_key: str) -> Order:
    """Returns the order or receipt in `saved`, if the trusted key signed it.

    `saved` is the record itself, or the operation or erasure that holds it, as JSON in any Unicode encoding.
    """
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(trusted_key))
    except ValueError:
        raise Invalid("The public key must be 64 hexadecimal digits.") from None
    try:
        found = json.loads(saved)
        found = found.get("result") or found.get("receipt") or found
        signature = bytes.fromhex(found["signature"])
        signer = found["public_key"]
    except (ValueError, KeyError, AttributeError, TypeError, RecursionError):
        raise Invalid("This is not a receipt: it must be JSON, with a `signature` and a `public_key`.") from None
    if signer != key.public_bytes_raw().hex():
        raise Invalid("This was signed with another key.", code="other_key")
    try:
        key.verify(signature, _signed_bytes(found))
    except InvalidSignature:
        raise Invalid("The signature does not match: this was altered after it was signed.", code="altered") from None
    return (Receipt if "counts" in found else Order).model_validate(found)


def _signed_bytes(members: dict[str, Any]) -> bytes:
    rest = {name: value for name, value in members.items() if name != "signature"}
    return json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()


def _private_key() -> Ed25519PrivateKey:
    derivation = HKDF(SHA256(), length=32, salt=None, info=b"keepwell erasure receipts")
    return Ed25519PrivateKey.from_private_bytes(derivation.derive(force_bytes(settings.SECRET_KEY)))
