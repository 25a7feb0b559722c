"""A small invented story, with which `keepwell demo` fills a project."""
