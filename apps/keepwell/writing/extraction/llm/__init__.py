"""Extraction by an LLM, whose every proposal is checked against what was said."""

from keepwell.writing.extraction.llm.extractor import LlmExtractor

__all__ = ["LlmExtractor"]
