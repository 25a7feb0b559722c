"""Lets messages follow the deletion of the memories that they state."""

from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "keepwell.conversations"

    def ready(self) -> None:
        from keepwell.conversations import hiding
        from keepwell.memories.signals import deletions_changed

        deletions_changed.connect(hiding.follow_deletions)
