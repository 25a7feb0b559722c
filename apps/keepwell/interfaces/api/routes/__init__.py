"""One module for each subject under /v1. Importing one declares its routes."""
