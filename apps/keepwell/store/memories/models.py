"""The ledger, and the rows that are projected from it."""

from django.contrib.postgres.fields import ArrayField
from django.db import models

from keepwell.core.rows import ScopedRow, scope_indexes

CURRENT = models.Q(known_to__isnull=True)


class Head(models.Model):
    """A head is the end of one realm's chain of entries. Writers lock this row, so only one writes at a time."""

    realm_id = models.UUIDField(primary_key=True)
    number = models.BigIntegerField(default=0)
    link = models.TextField(default="")
    recorded_at = models.DateTimeField(null=True)


class Entry(models.Model):
    """An entry is one change to one memory.

    While its project exists, a trigger refuses every alteration but the removal of its payload and salt.
    """

    realm_id = models.UUIDField()
    number = models.BigIntegerField()
    recorded_at = models.DateTimeField()
    action = models.TextField()
    memory_id = models.UUIDField()
    role = models.TextField()
    key_id = models.UUIDField(null=True)
    operation_id = models.UUIDField(null=True)
    # This has all that a caller supplied. It is text because the digest is of these bytes, and jsonb would change them.
    payload = models.TextField(null=True)  # noqa: DJ001
    salt = models.TextField(null=True)  # noqa: DJ001
    digest = models.TextField()
    link = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["realm_id", "number"], name="entry_place")]
        indexes = [models.Index(fields=["memory_id", "number"], name="entry_history")]


class Memory(ScopedRow):
    """A memory as the store knew it from `known_from` to `known_to`. `State` explains the fields."""

    row = models.BigAutoField(primary_key=True)
    known_from = models.DateTimeField()
    known_to = models.DateTimeField(null=True)
    # Set on every row of a deleted memory, so that reads of the past do not bring it back.
    hidden = models.BooleanField()
    slot = models.UUIDField()
    statement = models.UUIDField()
    passage_key = models.UUIDField()
    last_said_at = models.DateTimeField()

    id = models.UUIDField()
    version = models.IntegerField()
    standing = models.TextField()
    kind = models.TextField()
    sort = models.TextField(null=True)  # noqa: DJ001
    namespace = models.TextField()
    key = models.TextField()
    text = models.TextField()
    value = models.JSONField(null=True)
    episode = models.JSONField(null=True)
    procedure = models.JSONField(null=True)
    metadata = models.JSONField()
    occurred_start = models.DateField(null=True)
    occurred_end = models.DateField(null=True)
    offset_seconds = models.IntegerField()
    relations = models.JSONField()
    entities = models.JSONField()
    origin = models.TextField()
    confidence = models.FloatField()
    sources = models.JSONField()
    sightings = models.JSONField()
    evidence_count = models.IntegerField()
    valid_from = models.DateTimeField()
    valid_to = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    superseded_by = models.UUIDField(null=True)
    closed = models.BooleanField()
    conflicts_with = ArrayField(models.UUIDField())
    created_by = models.JSONField()
    created_at = models.DateTimeField()
    updated_at = models.DateTimeField()
    last_verified_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["id"], condition=CURRENT, name="memory_current")]
        indexes = [
            *scope_indexes("memory"),
            models.Index(fields=["id", "known_from"], name="memory_revisions"),
            models.Index(fields=["realm_id", "created_at", "id"], name="memory_listed"),
            models.Index(fields=["slot", "valid_to"], condition=CURRENT, name="memory_slot_ends"),
            models.Index(fields=["slot", "last_said_at"], condition=CURRENT, name="memory_slot_said"),
            models.Index(fields=["statement", "last_said_at"], condition=CURRENT, name="memory_statement"),
            models.Index(fields=["realm_id", "valid_from"], name="memory_said"),
            models.Index(
                fields=["realm_id", "occurred_start"],
                condition=models.Q(occurred_start__isnull=False),
                name="memory_dated",
            ),
            models.Index(fields=["scope_digest"], condition=models.Q(kind="observation"), name="memory_observations"),
            models.Index(fields=["realm_id"], condition=models.Q(namespace="policy"), name="memory_rule"),
            models.Index(
                fields=["realm_id", "known_from"], condition=CURRENT & models.Q(hidden=True), name="memory_deleted"
            ),
            models.Index(
                fields=["realm_id", "expires_at"], condition=models.Q(expires_at__isnull=False), name="memory_expiring"
            ),
            models.Index(
                fields=["realm_id", "created_at"], condition=~models.Q(conflicts_with=[]), name="memory_conflicted"
            ),
            models.Index(fields=["passage_key"], name="memory_passage"),
            models.Index(fields=["realm_id", "key"], condition=~models.Q(key=""), name="memory_key"),
            models.Index(
                fields=["superseded_by"],
                condition=CURRENT & models.Q(superseded_by__isnull=False),
                name="memory_successor",
            ),
        ]


class Naming(models.Model):
    """A naming says that one row of `Memory` names one entity. Entities have no table besides this one."""

    realm_id = models.UUIDField()
    memory_row = models.BigIntegerField()
    graph_digest = models.UUIDField()
    entity_id = models.UUIDField()
    name = models.TextField()
    known_as = models.TextField()
    type = models.TextField()
    alias = models.TextField()
    first_word = models.TextField()
    predicates = models.TextField()
    """The predicates of the memory's relations that have this entity at one end, with spaces between."""

    class Meta:
        indexes = [
            models.Index(fields=["entity_id", "memory_row"], name="naming_entity"),
            models.Index(fields=["memory_row"], include=["entity_id"], name="naming_memory"),
            models.Index(fields=["graph_digest", "first_word"], name="naming_word"),
        ]
