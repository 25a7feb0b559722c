"""The extractor that needs no key and no network: it words the marked statements with a grammatical parse."""

from keepwell.writing.extraction.facts import Extractor
from keepwell.writing.extraction.local.extractor import LocalExtractor
from keepwell.writing.extraction.local.parser import prepare_parser

__all__ = ["get_extractor", "prepare_parser"]


def get_extractor() -> Extractor:
    return LocalExtractor()
