"""Methods for review, policy, erasure and undo."""

from collections.abc import Sequence
from typing import Literal, TypedDict, Unpack

from keepwell.client.encoding import segment
from keepwell.client.fields import (
    Correction,
    Ids,
    Limit,
    Object,
    Origin,
    Reasoned,
    Role,
    Scope,
    ScopeListing,
    Start,
    Time,
    Write,
)
from keepwell.client.methods import D, Group, Method, Paged
from keepwell.client.plans import Listing, Plan, ask, checked_ids, edit, listing, send, start
from keepwell.client.replies import (
    Erasure,
    Forecast,
    Operation,
    PolicyDecision,
    PolicyRules,
    ReceiptKey,
    Review,
    UndoPreview,
)

Tier = Literal["workspace", "project"]


class DecisionListing(ScopeListing, total=False):
    effect: Literal["allow", "hold", "refuse"] | None
    memory_id: str | None


class Trial(TypedDict, total=False):
    role: Role
    action: Literal["create", "update", "supersede", "delete"]
    target_origin: Origin
    project: Object | None
    workspace: Object | None


class NewErasure(Ids, Start):
    pass


class ErasureListing(Ids, Limit):
    pass


class Undone(Scope, total=False):
    operation_id: str | None
    conversation_id: str | None
    document_id: str | None
    key_id: str | None
    since: Time | None
    until: Time | None
    evidence: Literal["remove", "keep"]


class UndoTrial(Undone, Limit, total=False):
    offset: int


class NewUndo(Undone, Start, Reasoned, total=False):
    fingerprint: str | None


class Reviews(Group[D]):
    @Paged
    def list(self, *, status: str | None = None, **fields: Unpack[ScopeListing]) -> Listing[Review]:
        return listing(Review, "/reviews", {"status": status, **fields})

    @Method
    def get(self, review_id: str) -> Plan[Review]:
        return ask(Review, "GET", f"/reviews/{segment(review_id)}")

    @Method
    def approve(self, review_id: str, **edits: Unpack[Correction]) -> Plan[Review]:
        return edit(Review, "POST", f"/reviews/{segment(review_id)}/approve", edits)

    @Method
    def reject(self, review_id: str, **fields: Unpack[Reasoned]) -> Plan[Review]:
        return send(Review, "POST", f"/reviews/{segment(review_id)}/reject", fields)


class Policy(Group[D]):
    @Method
    def get(self, *, tier: Tier | None = None, version: int | None = None) -> Plan[PolicyRules]:
        return ask(PolicyRules, "GET", "/policy", {"tier": tier, "version": version})

    @Method
    def put(
        self, rules: Sequence[Object], *, tier: Tier | None = None, version: int | None = None, **fields: Unpack[Write]
    ) -> Plan[PolicyRules]:
        """Replace the rule set."""
        return send(PolicyRules, "PUT", "/policy", {"rules": rules, "version": version, **fields}, {"tier": tier})

    @Paged
    def versions(self, *, tier: Tier | None = None, **fields: Unpack[Limit]) -> Listing[PolicyRules]:
        return listing(PolicyRules, "/policy/versions", {"tier": tier, **fields})

    @Paged
    def decisions(self, **fields: Unpack[DecisionListing]) -> Listing[PolicyDecision]:
        return listing(PolicyDecision, "/policy/decisions", fields)

    @Method
    def dry_run(self, memory: Object, **fields: Unpack[Trial]) -> Plan[Forecast]:
        """Return what policy would decide about a write, without making it."""
        return send(Forecast, "POST", "/policy/dry-run", {"memory": memory, **fields})


class Erasures(Group[D]):
    @Method
    def start(self, **fields: Unpack[NewErasure]) -> Plan[Operation]:
        """Remove all that carries these ids, for good. The operation's result is the receipt."""
        return start("POST", "/erasures", checked_ids(fields))

    @Method
    def get(self, erasure_id: str) -> Plan[Erasure]:
        return ask(Erasure, "GET", f"/erasures/{segment(erasure_id)}")

    @Paged
    def list(self, **fields: Unpack[ErasureListing]) -> Listing[Erasure]:
        return listing(Erasure, "/erasures", fields)

    @Method
    def public_key(self) -> Plan[ReceiptKey]:
        """Return the public key that verifies receipts."""
        return ask(ReceiptKey, "GET", "/erasures/public-key")


class Undos(Group[D]):
    @Method
    def preview(self, **fields: Unpack[UndoTrial]) -> Plan[UndoPreview]:
        return send(UndoPreview, "POST", "/undos/preview", checked_ids(fields))

    @Method
    def start(self, **fields: Unpack[NewUndo]) -> Plan[Operation]:
        """Reverse what a source wrote. With a preview's `fingerprint`, do so only if the preview still holds."""
        return start("POST", "/undos", checked_ids(fields))
