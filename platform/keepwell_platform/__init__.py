"""Runs Keepwell: settings, URLs, servers and the command line."""

import gc
import os

# numpy's products here are small. Its threads would spin between them, on the cores that the models need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At the default of 700, collecting takes a large part of every start.
gc.set_threshold(10_000)
