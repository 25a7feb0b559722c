"""Each part of the dashboard has a module or a package here. Importing a module declares its pages."""
