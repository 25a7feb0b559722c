"""Loads an archive into a project. Whatever the project has already is left as it is, so loading can be repeated."""
