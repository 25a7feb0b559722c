"""Runs a public benchmark against a server, and scores its retrieval and its answers."""
