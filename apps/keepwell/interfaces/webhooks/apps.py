"""Connects `stop_webhook` to the signal that a restore sends for each revoked webhook."""

from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "keepwell.interfaces.webhooks"

    def ready(self) -> None:
        from keepwell.interfaces.webhooks.revoking import stop_webhook
        from keepwell.lifecycle.erasure.reapplying_revocations import webhook_revoked

        webhook_revoked.connect(stop_webhook)
