"""Stops a webhook again after a backup from before its revocation has been restored."""

import httpx2

from keepwell.interfaces.webhooks import endpoints
from keepwell.interfaces.webhooks.models import Endpoint
from keepwell.lifecycle.erasure.revocation_list import Revocation
from keepwell.workspaces.projects.lookup import operator_of
from keepwell.workspaces.projects.models import Project


def stop_webhook(revocation: Revocation, **_signal: object) -> bool:
    """Returns whether anything changed. An endpoint that had moved is disabled, since the log lacks its new URL."""
    rows = Endpoint.objects.filter(id=revocation.subject_id, project_id=revocation.realm_id)
    endpoint = rows.select_for_update().first()
    if endpoint is None:
        return False
    operator = operator_of(Project.objects.get(id=endpoint.project_id))
    if revocation.event == "webhook.deleted":
        endpoints.delete_endpoint(operator, endpoint.id)
        return True
    moved = httpx2.URL(endpoint.url).host != revocation.details["host"]
    if endpoint.disabled_reason or (revocation.event == "webhook.changed" and not moved):
        return False
    endpoints.disable(operator, endpoint, revocation.details["reason"] or "by_admin")
    return True
