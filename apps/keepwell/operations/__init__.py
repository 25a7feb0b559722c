"""Durable jobs and idempotent requests."""
