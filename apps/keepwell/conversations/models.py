"""Conversations and their messages."""

from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes


class Conversation(ScopedRow):
    name = models.TextField()
    """The caller's id for it."""
    length = models.IntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope_digest", "name"], name="conversation_name")]
        indexes = scope_indexes("conversation")


class Message(ScopedRow):
    row = models.BigAutoField(primary_key=True)
    thread = models.ForeignKey(Conversation, models.CASCADE, db_index=False)
    position = models.IntegerField()
    passage_key = models.UUIDField()
    indexed = models.BooleanField(default=False)
    """Whether its passages are stored."""
    operation_id = models.UUIDField()

    id = models.TextField()
    conversation_id = models.TextField()
    namespace = models.TextField()
    role = models.TextField()
    name = models.TextField()
    origin = models.TextField()
    text = models.TextField()
    body = models.JSONField()
    """As it was sent, but for redactions."""
    metadata = models.JSONField()
    said_at = models.DateTimeField()
    offset_seconds = models.IntegerField()
    """The speaker's offset from UTC, which PostgreSQL does not keep."""
    occurred_start = models.DateField(null=True)
    occurred_end = models.DateField(null=True)
    created_at = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["thread", "position"], name="message_place"),
            models.UniqueConstraint(fields=["thread", "id"], name="message_id"),
        ]
        indexes = [
            *scope_indexes("message"),
            models.Index(fields=["realm_id", "said_at"], name="message_said"),
            models.Index(
                fields=["realm_id", "occurred_start"],
                condition=models.Q(occurred_start__isnull=False),
                name="message_dated",
            ),
            models.Index(fields=["passage_key"], name="message_passage"),
            models.Index(fields=["operation_id"], name="message_operation"),
        ]
