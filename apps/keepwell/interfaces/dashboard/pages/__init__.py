"""A module or a package for each part of the dashboard. Importing a module declares its pages."""
