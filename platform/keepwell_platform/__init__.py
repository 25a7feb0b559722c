"""Runs Keepwell: settings, URLs, servers and the command line."""

import gc
import os

# Our matrix products are small. numpy's threads would busy-wait between them, on the cores that the models need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# At the default threshold of 700, garbage collection takes a large part of every start.
gc.set_threshold(10_000)
