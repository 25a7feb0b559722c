"""Turns what was said into facts, with local language tools or an LLM. Nothing here writes."""
