"""Entities and typed relations, each backed by a memory."""
