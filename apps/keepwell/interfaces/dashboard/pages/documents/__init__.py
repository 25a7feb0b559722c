"""The pages for documents."""
