"""Returns to the operating system the freed memory that glibc would otherwise keep."""

import ctypes
import sys
import threading
import time
from collections.abc import Callable

_EVERY_SECONDS = 5


def start_trimming() -> None:
    """glibc returns only the top of a heap by itself, and a busy process frees much below that."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        threading.Thread(target=_trim_forever, args=(trim,), name="heap", daemon=True).start()


def _trim_forever(trim: Callable[[int], int]) -> None:
    while True:
        time.sleep(_EVERY_SECONDS)
        trim(0)
