"""Who belongs to a workspace, and as what they act."""

from uuid import uuid5

from django.db import transaction

from keepwell.accounts.models import KEY_ROLES, Membership, PersonKey
from keepwell.core.actor import Actor
from keepwell.core.errors import NotFound
from keepwell.projects.models import Key, Project


def actor_for(membership: Membership, project: Project) -> Actor:
    """Load the membership anew for each request: that is what makes a removal take effect at once."""
    if project.workspace_id != membership.workspace_id:
        raise NotFound("There is no such project.")
    role, key_id = KEY_ROLES[membership.role], uuid5(membership.person_id, str(project.id))
    if not Key.objects.filter(id=key_id, role=role).exists():
        with transaction.atomic():
            # No secret hashes to this digest, so the key cannot authenticate.
            fields = {"project": project, "name": "dashboard", "digest": f"person {key_id}", "role": role}
            Key.objects.update_or_create(id=key_id, defaults=fields)
            PersonKey.objects.get_or_create(key_id=key_id, person_id=membership.person_id)
    return Actor(project.workspace_id, project.id, role, key_id)
