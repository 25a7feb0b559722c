"""Durable background jobs (operations), idempotent requests, tombstones, and the outbox of webhook events."""
