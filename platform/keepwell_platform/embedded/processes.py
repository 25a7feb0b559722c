"""Ties a child process's life to ours, and ends one."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Callable

Child = subprocess.Popen[bytes]

_PR_SET_PDEATHSIG = 1


def dying_with_parent(how: signal.Signals = signal.SIGKILL) -> Callable[[], None] | None:
    """A `preexec_fn` that has Linux signal the child when the thread that started it ends, even by `kill -9`."""
    if sys.platform != "linux":
        return None
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, int(how))
        if os.getppid() != parent:  # it died before the request was made
            os._exit(1)

    return arm


def wait_or_kill(child: Child, seconds: float) -> None:
    try:
        child.wait(max(seconds, 0))
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()
