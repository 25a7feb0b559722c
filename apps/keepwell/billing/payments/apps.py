"""Names this app. Its tables, migrations and backups carry the label."""

from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "keepwell.billing.payments"
    label = "billing"
