"""Caches loaded models in this process, and releases those that nobody uses."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class ModelCache(Generic[T]):
    """A cache of models. The one used last is never released, so that a quiet server's next search is still quick."""

    def __init__(self, *, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._loaded: dict[Hashable, tuple[T, float]] = {}
        # Each model has its own lock, so that a download holds up only the callers who need that model.
        self._loading: dict[Hashable, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        with self._lock:
            loading = self._loading[key]
        with loading:
            kept = self._loaded.get(key)
            model = kept[0] if kept else load()
            with self._lock:
                self._loaded[key] = (model, time.monotonic())
                self._schedule_release()
        return model

    def _schedule_release(self) -> None:
        if len(self._loaded) > 1 and self._timer is None:
            self._timer = threading.Timer(self._idle_seconds, self._release_idle)
            self._timer.daemon = True
            self._timer.start()

    def _release_idle(self) -> None:
        with self._lock:
            since = min(time.monotonic() - self._idle_seconds, max(used for _, used in self._loaded.values()))
            self._loaded = {key: kept for key, kept in self._loaded.items() if kept[1] >= since}
            self._timer = None
            self._schedule_release()
