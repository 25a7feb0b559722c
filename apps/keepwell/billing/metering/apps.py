"""Reads the plans when the server starts, so that a bad plans file stops it there."""

from django.apps import AppConfig

from keepwell.billing.metering.plans import all_plans


class MeteringConfig(AppConfig):
    name = "keepwell.billing.metering"

    def ready(self) -> None:
        all_plans()
