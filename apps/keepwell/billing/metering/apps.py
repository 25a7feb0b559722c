"""Reads the plans at the start, so that a bad file stops it."""

from django.apps import AppConfig

from keepwell.billing.metering.plans import all_plans


class MeteringConfig(AppConfig):
    name = "keepwell.billing.metering"

    def ready(self) -> None:
        all_plans()
