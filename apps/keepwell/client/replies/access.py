"""Replies about projects and keys."""

from datetime import datetime

from keepwell.client.reply import Reply


class Project(Reply):
    id: str
    name: str
    branched_from: str | None
    created_at: datetime


class Key(Reply):
    id: str
    project_id: str
    name: str | None
    prefix: str | None
    role: str
    status: str
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    namespaces: list[str]
    teammate: bool
    short_lived: bool
    created_by_key_id: str | None
    replaced_by: str | None
    created_at: datetime
    expires_at: datetime | None
    last_used_at: datetime | None


class IssuedKey(Key):
    secret: str
