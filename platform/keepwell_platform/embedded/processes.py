"""Makes child processes end with their parent, and stops processes."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

Child = subprocess.Popen[bytes]

_PR_SET_PDEATHSIG = 1


def dying_with_parent(signal_number: signal.Signals = signal.SIGKILL) -> Callable[[], None] | None:
    """Returns a `preexec_fn` that has Linux signal the child when its starting thread ends, even by `kill -9`."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

    def request_signal() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal_number))
        if os.getppid() != parent:  # it died before the request was made
            os._exit(1)

    return request_signal


def wait_or_kill(child: Child, seconds: float) -> None:
    try:
        child.wait(max(seconds, 0))
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


def end_orphan(process: psutil.Process, signal_number: signal.Signals, seconds: float) -> None:
    """Ends a process that is not our child. A container may have nobody to reap it, so a zombie counts as ended."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        process.send_signal(signal_number)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)


def describe_exit(child: Child) -> str:
    status = child.returncode
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
