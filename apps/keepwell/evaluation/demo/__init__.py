"""A small invented story, to fill a project with."""
