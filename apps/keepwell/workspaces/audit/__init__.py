"""The audit log: who changed keys, settings and rules, and who decided reviews."""
