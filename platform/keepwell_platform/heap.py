"""Gives the system back the memory that glibc keeps after it is freed."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

_EVERY_SECONDS = 5


def keep_trim() -> None:
    """glibc returns only the top of a heap by itself, and a busy process frees much below that."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=_repeat, args=(trim,), name="heap", daemon=True).start()


def _repeat(trim: Callable[[int], int]) -> None:
    while True:
        time.sleep(_EVERY_SECONDS)
        trim(0)
