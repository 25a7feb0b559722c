"""Configures the search app. Its label is `recall`, because its tables, migrations and backups carry that name."""

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "keepwell.recall.search"
    label = "recall"
