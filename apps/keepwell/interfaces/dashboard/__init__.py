"""The web dashboard. `routing` explains how a page is declared, and `pages` holds the handlers."""
