"""What policy asks of messages and documents. Rules can redact them, but never hold or refuse them."""

from dataclasses import replace

from keepwell.core.actor import Actor, Origin, Role
from keepwell.core.scope import Scope
from keepwell.store.policy.rulebook import rulebook_of
from keepwell.store.policy.verdicts import Write, decide
from keepwell.store.redaction import Redactor


def scope_for_evidence(actor: Actor, named: Scope, namespace: str) -> Scope:
    """Returns the scope that a message or a document is written to, if the actor may write it there."""
    actor.require(Role.AGENT, "Writing")
    actor.require_namespace(namespace)
    scope = actor.scope_to_write(named)
    if scope.shared:
        actor.require(role_for_evidence(scope, namespace), f"Sharing messages or documents with the {scope.shared}")
    if namespace == "policy":
        actor.require(role_for_evidence(scope, namespace), "Writing to the namespace `policy`")
    return scope


def role_for_evidence(scope: Scope, namespace: str) -> Role:
    if scope.shared == "workspace":
        return Role.OWNER
    return Role.ADMIN if scope.shared or namespace == "policy" else Role.AGENT


def redactor_for(actor: Actor, scope: Scope, namespace: str) -> Redactor:
    """Returns a redactor that removes personal data if rules would remove it from any memory extracted here."""
    rulebook = rulebook_of(actor)
    write = Write("create", actor.role, Origin.USER, scope, namespace, "semantic")
    extracted = [
        replace(write, origin=origin, kind=kind)
        for origin in (Origin.USER, Origin.MODEL, Origin.EXTERNAL)
        for kind in ("semantic", "episodic")
    ]
    return Redactor(personal=any(decide(rulebook, one).redact_personal_data for one in extracted))
