"""Workspaces: one PostgreSQL schema each."""
