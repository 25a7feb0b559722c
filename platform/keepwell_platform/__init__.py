"""Runs Keepwell: settings, URLs, servers and the command line."""

import os

# numpy's products here are small. Its threads would spin between them, on the cores that the models need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
