"""Which cases must pass, and how many of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from keepwell.core.errors import Invalid
from keepwell.evaluation.suites.reports import Outcome, Score
from keepwell.evaluation.suites.shapes import Suite
from keepwell.evaluation.suites.stages import Stage

Overrides = Mapping[Stage | None, float]
"""The lowest pass rate for each stage. The one under None applies to all cases."""


@dataclass(frozen=True)
class Threshold:
    subject: str
    cases: frozenset[tuple[str | None, str]]
    least: float


def thresholds_for(suites: Sequence[Suite], overrides: Overrides) -> list[Threshold]:
    """Returns the overrides, and each file's thresholds that they do not replace. Any other case must pass."""
    found = [_threshold(suites, stage, least, "") for stage, least in overrides.items()]
    for suite in suites:
        own = [(None, suite.threshold), *suite.thresholds.items()]
        found += [
            _threshold([suite], stage, least, f"{suite.name}, ")
            for stage, least in own
            if least is not None and stage not in overrides
        ]
    uncovered = _threshold(suites, None, 1, "").cases.difference(*(one.cases for one in found))
    return [*found, Threshold("cases with no threshold", uncovered, 1)] if uncovered else found


def unmet(thresholds: Sequence[Threshold], outcomes: Sequence[Outcome]) -> list[str]:
    scores = [Score.of(one for one in outcomes if (one.suite, one.name) in wanted.cases) for wanted in thresholds]
    return [
        f"{threshold.subject}: {score} is below {threshold.least * 100:g}%"
        for threshold, score in zip(thresholds, scores, strict=True)
        if score.rate < threshold.least
    ]


def _threshold(suites: Sequence[Suite], stage: Stage | None, least: float, prefix: str) -> Threshold:
    cases = {(one.name, case.name) for one in suites for case in one.cases if stage in (None, case.stage or one.stage)}
    if not cases:
        raise Invalid(f"There is a threshold for {prefix}{stage}, but no case of that stage.")
    return Threshold(prefix + (stage or "overall"), frozenset(cases), least)
