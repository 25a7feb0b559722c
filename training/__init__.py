"""Data and code for training the small models that Keepwell tunes. None of it is installed with the product."""
