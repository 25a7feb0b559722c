"""Counts what each workspace uses, and holds it to the limits of its plan."""
