"""Connects the list of revocations to the audit log, in every process."""

from django.apps import AppConfig
from django.db.models.signals import post_save


class ErasureConfig(AppConfig):
    name = "keepwell.lifecycle.erasure"

    def ready(self) -> None:
        from keepwell.lifecycle.erasure.revocation_list import append_on_commit
        from keepwell.workspaces.audit.models import AuditEvent

        post_save.connect(append_on_commit, sender=AuditEvent)
