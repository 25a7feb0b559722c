"""Working state for runs, and the project's shared record of decisions, rules, tasks and hand-offs."""
