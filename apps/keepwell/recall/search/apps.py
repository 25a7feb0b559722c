"""Names this app. Its tables, migrations and backups carry the label."""

from django.apps import AppConfig


class SearchConfig(AppConfig):
    name = "keepwell.recall.search"
    label = "recall"
