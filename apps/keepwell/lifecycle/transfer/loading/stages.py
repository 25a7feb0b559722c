"""The order in which an archive's parts are loaded."""

from keepwell.lifecycle.transfer.loading import conversations, documents, feedback, memories, setup, work
from keepwell.lifecycle.transfer.loading.load import Load


def load_everything(load: Load) -> None:
    setup.load_setup(load)
    load_records(load)
    memories.settle_key_conflicts(load)
    memories.load_themes(load)


def load_records(load: Load) -> None:
    """Loads the records. Messages and documents come first, so that a memory's sources are there when it appears."""
    conversations.load_conversations(load)
    conversations.load_messages(load)
    documents.load_documents(load)
    memories.load_ledger(load)
    memories.load_reviews(load)
    feedback.load_feedback(load)
    work.load_work(load)
    work.load_handoffs(load)
