"""The time that one consolidation run has, whether it is scheduled or on demand."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from keepwell.core.actor import Actor
from keepwell.language.inference.chat import Usage


@dataclass(frozen=True)
class TimeBudget:
    """A run's deadline, with what each of its steps needs."""

    actor: Actor
    """Keepwell itself, so that what happens to a scope does not depend on who asked."""
    deadline: float
    """A value of `time.monotonic`. No step begins after it."""
    step: Callable[[], AbstractContextManager[object]]
    """Opens a transaction."""
    checkpoint: Callable[[], None] = lambda: None
    usage: Usage = field(default_factory=Usage)

    @property
    def is_spent(self) -> bool:
        self.checkpoint()
        return time.monotonic() >= self.deadline
