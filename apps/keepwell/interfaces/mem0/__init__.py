"""Serves Mem0's platform API under /mem0, so that Mem0's clients work with Keepwell."""
