"""Imports memories from the rows of CSV, XLSX and JSON files."""
