"""Conversations and their messages."""

from uuid import UUID

from django.contrib.postgres.fields import ArrayField
from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes

UNHIDDEN = models.Q(hidden_by=[])
"""The messages that may be recalled."""
PRIVATE = UUID(int=0)
"""This stands in `hidden_by` for the user's request that a message not be remembered."""


class Conversation(ScopedRow):
    name = models.TextField()
    """The caller's id for it."""
    named = models.BooleanField()
    """False if Keepwell made up the id. Only then can a request that names no conversation continue this one."""
    namespace = models.TextField()
    length = models.IntegerField(default=0)
    """The next message's position."""
    opening = models.IntegerField(default=0)
    """The positions before this one hold the system prompt. They go below zero if it grows."""
    path = models.UUIDField(null=True)
    """A digest of all the turns in the last request that added any."""
    pair = models.UUIDField(null=True)
    """A digest of the last two turns of that request."""
    piecemeal = models.BooleanField(default=False)
    """Whether that request followed others, and repeated none of their turns."""
    summary = models.JSONField(null=True)
    summed_up_to = models.IntegerField(default=0)
    """The first position that the summary does not cover."""
    summary_omits = ArrayField(models.IntegerField(), default=list)
    """The positions of the messages that were hidden when the summary was made, so that it does not rest on them."""
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scope_digest", "name", "namespace"], name="conversation_name")]
        indexes = [
            *scope_indexes("conversation"),
            models.Index(fields=["realm_id", "created_at"], name="conversation_listed"),
            models.Index(fields=["path", "id"], condition=models.Q(named=False), name="conversation_path"),
            models.Index(fields=["pair", "id"], condition=models.Q(named=False), name="conversation_pair"),
        ]


class Mark(models.Model):
    """The record that a message was received, without its text. It stays until the conversation is deleted."""

    row = models.BigAutoField(primary_key=True)
    thread = models.ForeignKey(Conversation, models.CASCADE, db_index=False)
    position = models.IntegerField()
    id = models.TextField()
    digest = models.UUIDField()
    turn = models.BooleanField()
    """False for a system message."""
    follows = models.IntegerField(null=True)
    """The position of the turn that came before it when it was sent."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["thread", "position"], name="mark_place"),
            models.UniqueConstraint(fields=["thread", "id"], name="mark_id"),
        ]
        indexes = [models.Index(fields=["digest", "row"], name="mark_digest")]


class Message(ScopedRow):
    row = models.BigAutoField(primary_key=True)
    thread = models.ForeignKey(Conversation, models.CASCADE, db_index=False)
    position = models.IntegerField()
    passage_key = models.UUIDField()
    indexed = models.BooleanField(default=False)
    """Whether its passages are stored."""
    operation_id = models.UUIDField()
    imported_by = models.UUIDField(null=True)
    """The operation that loaded it from an archive."""
    hidden_by = ArrayField(models.UUIDField(), default=list)
    """The ids of the deleted memories that this message states, and `PRIVATE` if it is."""

    id = models.TextField()
    conversation_id = models.TextField()
    namespace = models.TextField()
    role = models.TextField()
    name = models.TextField()
    origin = models.TextField()
    text = models.TextField()
    body = models.TextField()
    """The message as it was sent, apart from redactions. It is JSON kept as text, because jsonb reorders members."""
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
            models.Index(fields=["realm_id", "created_at"], name="message_received"),
            models.Index(
                fields=["realm_id", "occurred_start"],
                condition=models.Q(occurred_start__isnull=False),
                name="message_dated",
            ),
            models.Index(fields=["passage_key"], name="message_passage"),
            models.Index(fields=["operation_id"], name="message_operation"),
            models.Index(fields=["realm_id", "thread"], condition=~UNHIDDEN, name="message_hidden"),
        ]
