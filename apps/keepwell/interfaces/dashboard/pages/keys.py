"""Keys: making, marking, rotating and revoking them. A secret is only ever in the reply that makes it."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import BeforeValidator

from keepwell.core.actor import Role
from keepwell.core.errors import NotFound
from keepwell.core.paging import NEWEST_FIRST, paginate
from keepwell.core.shapes import Paged, Shape, parse
from keepwell.interfaces.dashboard.forms import lines
from keepwell.interfaces.dashboard.replies import Dialog, Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.projects import granting
from keepwell.workspaces.projects.granting import Grant, KeyChange, KeyListing, Rotation
from keepwell.workspaces.projects.keys import NewKey
from keepwell.workspaces.projects.models import Key

_ROLES = {
    Role.READER: "Searches and reads.",
    Role.AGENT: "Also writes memories, messages and documents.",
    Role.ADMIN: "Also reviews, erases, and manages policy and keys.",
    Role.OWNER: "Also manages the workspace and all its projects.",
}


class Listing(Paged):
    status: Literal["active", "expired", "revoked"] = "active"
    short_lived: bool = False


class KeyForm(NewKey):
    namespaces: Annotated[tuple[str, ...], BeforeValidator(lambda texts: lines("\n".join(texts)))] = ()
    teammate: bool = False


class TeammateMark(Shape):
    teammate: bool


class Overlap(Shape):
    overlap_seconds: int


@page("keys", Role.ADMIN)
def keys(visit: Visit, query: Listing) -> Render:
    found = paginate(granting.listing(visit.actor, KeyListing(**vars(query))), NEWEST_FIRST, query)
    return Render("keys/list.html", {"page": found, "query": query, "statuses": ("active", "expired", "revoked")})


@page("keys/new", Role.ADMIN)
def new_key(visit: Visit) -> Dialog:
    return Dialog(
        "keys/new.html", {"roles": [(role, rights) for role, rights in _ROLES.items() if visit.actor.has(role)]}
    )


@action("keys/create", Role.ADMIN)
def create_key(visit: Visit, form: KeyForm) -> Dialog:
    _, secret = granting.create(visit.actor, parse(Grant, vars(form)))
    return _secret_dialog("Your new key", secret)


@action("keys/<uuid:key_id>/mark", Role.ADMIN)
def mark_key(visit: Visit, key_id: UUID, form: TeammateMark) -> Done:
    key = _project_key(visit, key_id)
    if form.teammate:
        visit.confirm(
            f"Mark {_quoted_name(key)} as a teammate's?",
            "Every user that it acts for gets the team's decisions, tasks and hand-offs. Never do so for a customer.",
            button="Mark",
        )
    granting.update(visit.actor, key.id, KeyChange(teammate=form.teammate))
    return Done("The key is marked as a teammate's." if form.teammate else "The mark is removed.")


@page("keys/<uuid:key_id>/rotation", Role.ADMIN)
def key_rotation(visit: Visit, key_id: UUID) -> Dialog:
    key = _project_key(visit, key_id)
    context = {
        "title": f"Rotate {_quoted_name(key)}",
        "detail": "A new key takes its place, with the same name, rights and expiry.",
        "to": visit.url("rotate_key", key.id),
    }
    return Dialog("keys/rotation.html", context)


@action("keys/<uuid:key_id>/rotate", Role.ADMIN)
def rotate_key(visit: Visit, key_id: UUID, form: Overlap) -> Dialog:
    _, secret = granting.rotate(visit.actor, _project_key(visit, key_id).id, parse(Rotation, vars(form)))
    return _secret_dialog("The key that replaces it", secret)


@action("keys/<uuid:key_id>/revoke", Role.ADMIN)
def revoke_key(visit: Visit, key_id: UUID) -> Done:
    key = _project_key(visit, key_id)
    visit.confirm(
        f"Revoke {_quoted_name(key)}?",
        "It stops working at once and for good, as do the short-lived keys that it minted. What it wrote stays.",
        button="Revoke",
    )
    granting.revoke(visit.actor, key.id)
    return Done("The key is revoked.")


def _project_key(visit: Visit, key_id: UUID) -> Key:
    """Returns a key of this project. An owner reaches all the workspace's keys, but a page is about one project."""
    key = granting.get(visit.actor, key_id)
    if key.project_id != visit.project.id:
        raise NotFound("There is no such key.")
    return key


def _quoted_name(key: Key) -> str:
    return f"“{key.name or key.prefix}”"


def _secret_dialog(title: str, secret: str) -> Dialog:
    use = "Send it with each request, as a bearer token in the Authorization header."
    return Dialog("keys/secret.html", {"title": title, "secret": secret, "use": use})
