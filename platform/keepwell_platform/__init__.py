"""Runs Keepwell: settings, URLs, servers and the command line."""
