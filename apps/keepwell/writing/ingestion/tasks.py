"""The worker turns messages and documents into what can be searched, and sums up conversations."""

from keepwell.writing.documents import lifecycle
from keepwell.writing.ingestion import compaction, documents, messages

OPERATIONS = {
    messages.KIND: messages.process,
    lifecycle.KIND: documents.process,
    documents.PROPOSALS: documents.propose,
    compaction.KIND: compaction.process,
}
