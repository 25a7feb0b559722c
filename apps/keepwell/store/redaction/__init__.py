"""Finds secrets and personal data in text and JSON, and replaces them. Pure: no database, no network."""

from keepwell.store.redaction.answers import EARLIER_MESSAGES
from keepwell.store.redaction.redactor import Redactor, personal_kinds

__all__ = ["EARLIER_MESSAGES", "Redactor", "personal_kinds"]
