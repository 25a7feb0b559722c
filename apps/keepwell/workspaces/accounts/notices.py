"""Tells a workspace's owners something. A notice waits in a table until the mail server takes it."""

from uuid import UUID

from django.db import transaction

from keepwell.workspaces.accounts.models import MemberRole, Membership, Notice
from keepwell.workspaces.accounts.tasks import send_notices


def tell_owners(workspace_id: UUID, subject: str, body: str) -> None:
    """Part of the caller's transaction, and never waits for the mail server. Each owner is told at least once."""
    owners = Membership.objects.filter(workspace_id=workspace_id, role=MemberRole.OWNER)
    if Notice.objects.bulk_create(Notice(membership=owner, subject=subject, body=body) for owner in owners):
        transaction.on_commit(lambda: send_notices.delay(), robust=True)
