"""Connecting a first agent."""
