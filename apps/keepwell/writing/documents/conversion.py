"""Converts and redacts a file in a child process, so that no file can exhaust or crash the worker."""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

from django.conf import settings

from keepwell.core.decoding import Unreadable
from keepwell.core.errors import Unavailable
from keepwell.writing.documents.formats.base import Converted, Hints, Sheet

# The rest of the environment holds the server's secrets.
_PASSED_ON = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")
# openpyxl loads numpy, which would reserve memory for a thread on each core.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_POLL_SECONDS = 0.25


def convert(
    data: bytes, hints: Hints, *, personal: bool, checkpoint: Callable[[], None]
) -> tuple[Converted, dict[str, int]]:
    """Returns the redacted text, and how many secrets of each kind it held."""
    answer = _ask_child(data, {"wanted": "text", "hints": vars(hints), "personal": personal}, checkpoint)
    found = answer.pop("found")
    return Converted(**answer), found


def sheets(data: bytes, *, checkpoint: Callable[[], None]) -> list[Sheet]:
    """Returns a workbook's cells, which are not redacted."""
    return [Sheet(**sheet) for sheet in _ask_child(data, {"wanted": "sheets"}, checkpoint)["sheets"]]


def _ask_child(data: bytes, request: dict[str, object], checkpoint: Callable[[], None]) -> dict[str, Any]:
    seconds = settings.CONVERSION_SECONDS
    memory = settings.CONVERSION_BYTES
    options = request | {"memory": memory, "seconds": math.ceil(seconds) + 1}
    with tempfile.TemporaryFile() as sent:
        sent.writelines([json.dumps(options).encode(), b"\n", data])
        sent.seek(0)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "keepwell.writing.documents.formats"],
            stdin=sent,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=_ONE_THREAD | {name: os.environ[name] for name in _PASSED_ON if name in os.environ},
        ) as child:
            try:
                output = _output(child, seconds, checkpoint)
            finally:
                child.kill()
    if child.returncode:
        # It may also have been stopped from outside, so it is worth another attempt.
        raise Unavailable(
            f"The file's reader stopped: the file is damaged, or takes more than {memory // 2**20:,} MiB of memory.",
            code="conversion_crashed",
        )
    answer: dict[str, Any] = json.loads(output)
    if "code" in answer:
        raise Unreadable(answer["detail"], code=answer["code"])
    return answer


def _output(child: "subprocess.Popen[bytes]", seconds: float, checkpoint: Callable[[], None]) -> bytes:
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        try:
            return child.communicate(timeout=min(left, _POLL_SECONDS))[0]
        except subprocess.TimeoutExpired:
            checkpoint()
    raise Unreadable(f"Reading the file takes more than {seconds:g} seconds, which is the limit.", code="too_slow")
