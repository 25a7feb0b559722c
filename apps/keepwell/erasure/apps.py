"""Connects the list of revocations to the audit log, in every process."""

from django.apps import AppConfig
from django.db.models.signals import post_save


class ErasureConfig(AppConfig):
    name = "keepwell.erasure"

    def ready(self) -> None:
        from keepwell.audit.models import AuditEvent
        from keepwell.erasure.revocation_list import append_on_commit

        post_save.connect(append_on_commit, sender=AuditEvent)
