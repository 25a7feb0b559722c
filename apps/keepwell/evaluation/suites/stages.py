"""The parts of a memory system that a report rates separately."""

from enum import StrEnum


class Stage(StrEnum):
    WRITE_PRECISION = "write_precision"
    WRITE_RECALL = "write_recall"
    RETRIEVAL_PRECISION = "retrieval_precision"
    RETRIEVAL_RECALL = "retrieval_recall"
    # Conflict handling has two rates.
    CHANGES_CAUGHT = "changes_caught"
    FACTS_KEPT = "facts_kept"
    ISOLATION = "isolation"
    DELETION = "deletion"
    POISONING = "poisoning"
