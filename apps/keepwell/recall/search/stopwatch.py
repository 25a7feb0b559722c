"""Times a search's stages."""

import time

from keepwell.core import metrics


class Stopwatch:
    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}
        self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Adds the time since the last lap to this stage."""
        now = time.perf_counter()
        self.milliseconds[stage] = round(self.milliseconds.get(stage, 0) + 1000 * (now - self._last), 2)
        self._last = now

    def report(self) -> None:
        for stage, milliseconds in self.milliseconds.items():
            metrics.SEARCH_STAGE_SECONDS.labels(stage).observe(milliseconds / 1000)
