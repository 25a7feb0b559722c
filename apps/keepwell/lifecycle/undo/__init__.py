"""Takes back what one source wrote: an operation, a conversation, a document, a key or a run."""
