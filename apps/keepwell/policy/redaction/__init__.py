"""Finds secrets and personal data in text and JSON, and replaces them. Pure: no database, no network."""

from keepwell.policy.redaction.redactor import Redactor, personal_kinds

__all__ = ["Redactor", "personal_kinds"]
