"""A suite and its cases."""

from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator

from keepwell.core.shapes import Name, Scoped, Shape
from keepwell.evaluation.suites.stages import Stage
from keepwell.evaluation.suites.steps import AnyStep, Rate

CASES = 2_000
STEPS = 100


class Case(Scoped):
    """A list of steps. Its scope applies to those steps that name none."""

    name: Name
    stage: Stage | None = None
    steps: Annotated[list[AnyStep], Field(min_length=1, max_length=STEPS)]

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not any(step.expects for step in self.steps):
            raise ValueError("expects nothing; add a step with must, must_not, at_most or refused")
        return self


class Suite(Shape):
    name: Name | None = None
    labels: Name | None = None
    """Who decided what is right, such as "model-labelled". Reports repeat it."""
    stage: Stage | None = None
    """The stage of the cases that name none."""
    threshold: Rate | None = None
    thresholds: dict[Stage, Rate] = {}
    cases: Annotated[list[Case], Field(min_length=1, max_length=CASES)]

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        [(name, count)] = Counter(case.name for case in self.cases).most_common(1)
        if count > 1:
            raise ValueError(f"{count} cases are named {name!r}")
        return self
