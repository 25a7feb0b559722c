"""Where Keepwell keeps its data and its downloads."""

import os
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    return Path(os.environ.get("KEEPWELL_DATA_DIR") or platformdirs.user_data_dir("keepwell")).absolute()


def cache_dir() -> Path:
    return Path(os.environ.get("KEEPWELL_CACHE_DIR") or platformdirs.user_cache_dir("keepwell")).absolute()
