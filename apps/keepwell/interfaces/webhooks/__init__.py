"""Webhooks: a project's endpoints, and the sending of its events to them."""
