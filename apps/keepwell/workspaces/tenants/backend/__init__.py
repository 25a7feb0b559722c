"""The database engine. Django looks for it in a module named `base`."""
