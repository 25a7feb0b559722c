"""Fetches, builds and runs the local models, and calls remote ones."""

import os

# Both libraries report usage by default, and read these switches once, when they are imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
