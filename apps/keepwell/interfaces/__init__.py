"""The ways in and out: REST, the dashboard, MCP, Mem0's routes and webhooks."""
