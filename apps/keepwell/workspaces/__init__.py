"""Tenants, their projects and keys, their people, and the audit log."""
