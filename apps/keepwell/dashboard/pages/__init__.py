"""One module for each part of the dashboard. Importing one declares its pages."""
