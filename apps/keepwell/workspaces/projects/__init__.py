"""Projects, which divide a workspace, and the keys that open them."""
