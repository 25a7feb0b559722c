"""Memories as rows: imports from CSV and JSON, and exports to CSV."""
