"""Ties a child process's life to ours, and ends one."""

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


def dying_with_parent(how: signal.Signals = signal.SIGKILL) -> Callable[[], None] | None:
    """A `preexec_fn` that has Linux signal the child when the thread that started it ends, even by `kill -9`."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl
    parent = os.getpid()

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


def end_orphan(process: psutil.Process, how: signal.Signals, seconds: float) -> None:
    """End a process that is not our child. A container may have nobody to reap it, so a zombie counts as ended."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        process.send_signal(how)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                process.kill()
            time.sleep(0.02)


def describe_exit(child: Child) -> str:
    status = child.returncode
    return f"was ended by signal {-status}" if status < 0 else f"exited with status {status}"
