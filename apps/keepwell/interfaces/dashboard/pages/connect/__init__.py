"""The page that helps to connect a first agent."""
