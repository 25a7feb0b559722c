"""Connects the hiding of messages to the deletion of the memories that they state."""

from django.apps import AppConfig


class ConversationsConfig(AppConfig):
    name = "keepwell.writing.conversations"

    def ready(self) -> None:
        from keepwell.store.memories.signals import deletions_changed
        from keepwell.writing.conversations import hiding

        deletions_changed.connect(hiding.follow_deletions)
