"""Configures the payments app. Its label is `billing`, because its tables, migrations and backups carry that name."""

from django.apps import AppConfig


class PaymentsConfig(AppConfig):
    name = "keepwell.billing.payments"
    label = "billing"
