"""What callers send, and how it becomes memories: messages, documents, working state and feedback."""
