"""What a run found: by case, by stage, and against another run."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, Self
from uuid import UUID

from pydantic import BaseModel, Field, computed_field

from keepwell.core.errors import Invalid
from keepwell.core.scope import Scope
from keepwell.evaluation.suites.phrases import Pattern
from keepwell.evaluation.suites.stages import Stage

UNSTAGED = "other"
Status = Literal["passed", "failed", "error"]


class Fault(BaseModel):
    cause: str
    """The cause may quote the case, but never anything that the project stores."""
    got: list[str] = []
    """Excerpts of the texts that came back."""
    scope: Scope = Field(Scope(), exclude=True)
    pattern: Pattern | None = Field(None, exclude=True)
    case_id: UUID | None = Field(None, exclude=True)
    expectation_id: int | None = Field(None, exclude=True)


class Outcome(BaseModel):
    suite: str
    name: str
    stage: Stage | None
    status: Status
    """This is `error` if the case could not make its checks."""
    faults: list[Fault]
    seconds: float


class Score(BaseModel):
    passed: int
    cases: int

    @classmethod
    def of(cls, outcomes: Iterable[Outcome]) -> Self:
        passes = [one.status == "passed" for one in outcomes]
        return cls(passed=sum(passes), cases=len(passes))

    @property
    def rate(self) -> float:
        return self.passed / self.cases

    def __str__(self) -> str:
        return f"{self.passed}/{self.cases} ({self.rate:.1%})"


class Report(BaseModel):
    started_at: datetime
    setting: dict[str, str]
    """Where it ran, and with which policy and models."""
    cases: list[Outcome] = Field(min_length=1)
    unmet: list[str] = []
    """A sentence for each threshold that was missed."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def overall(self) -> Score:
        return Score.of(self.cases)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def stages(self) -> dict[str, Score]:
        return by_stage(self.cases)


class Comparison(BaseModel):
    """The differences between two runs. Its rates count only the cases that both runs have."""

    stages: dict[str, tuple[Score, Score]]
    broken: list[Outcome]
    mended: list[Outcome]
    added: list[Outcome]
    removed: list[Outcome]


def by_stage(outcomes: Sequence[Outcome]) -> dict[str, Score]:
    scores = {
        str(stage or UNSTAGED): Score.of(one for one in outcomes if one.stage == stage) for stage in (*Stage, None)
    }
    return {stage: score for stage, score in scores.items() if score.cases}


def compare(before: Report, after: Report) -> Comparison:
    old = {(one.suite, one.name, one.stage): one for one in before.cases}
    new = {(one.suite, one.name, one.stage): one for one in after.cases}
    both = [key for key in new if key in old]
    if not both:
        raise Invalid("The two runs have no case in common. Cases are matched by suite, name and stage.")
    was = [old[key] for key in both]
    now = [new[key] for key in both]
    stages_now = by_stage(now)
    changed = [new[key] for key in both if (old[key].status == "passed") != (new[key].status == "passed")]
    return Comparison(
        stages={stage: (score, stages_now[stage]) for stage, score in by_stage(was).items()}
        | {"overall": (Score.of(was), Score.of(now))},
        broken=[one for one in changed if one.status != "passed"],
        mended=[one for one in changed if one.status == "passed"],
        added=[one for key, one in new.items() if key not in old],
        removed=[one for key, one in old.items() if key not in new],
    )
