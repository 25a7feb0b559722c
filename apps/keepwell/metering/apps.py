"""Reads the plans at the start, so that a bad file stops it."""

from django.apps import AppConfig

from keepwell.metering.plans import all_plans


class MeteringConfig(AppConfig):
    name = "keepwell.metering"

    def ready(self) -> None:
        all_plans()
