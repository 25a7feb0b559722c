"""Extraction by an LLM, whose every proposal is checked against what was said."""

from keepwell.extraction.llm.extractor import LlmExtractor

__all__ = ["LlmExtractor"]
