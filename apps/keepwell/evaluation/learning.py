"""Gives feedback on some questions, and measures what that does to their paraphrases and to the other questions."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from keepwell.core.actor import Actor
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject
from keepwell.evaluation.datasets.histories import Case, Evidence, History
from keepwell.recall.search import feedback
from keepwell.recall.search.pipeline import Recall, search
from keepwell.recall.search.query import Search
from keepwell.recall.search.results import Result
from keepwell.store.memories.kinds import Prose
from keepwell.writing.feedback import records
from keepwell.writing.feedback.shapes import NewFeedback, Reset

RESULTS = 10
"""This many results of each question get feedback and are measured."""
_Z_95 = 1.96  # standard errors, for 95%


@dataclass(frozen=True)
class Trial:
    """One question's measures, by name, before and after the feedback."""

    group: str
    before: dict[str, float]
    after: dict[str, float]


def read_paraphrases(path: Path, histories: Sequence[History]) -> dict[str, str]:
    try:
        paraphrases = TypeAdapter(dict[str, Prose]).validate_json(path.read_bytes())
    except ValidationError:
        raise Invalid(f"{path.name} is not a JSON object from each question to its paraphrase.") from None
    questions = {case.query for history in histories for case in history.cases}
    if unknown := sorted(paraphrases.keys() - questions):
        raise Invalid(f"{path.name} paraphrases a question that the data does not score: {unknown[0][:200]!r}.")
    if not 0 < len(paraphrases) < len(questions):
        raise Invalid(f"{path.name} must paraphrase some of the questions, and leave the others to compare with.")
    return paraphrases


def trials(actor: Actor, user_id: str, history: History, paraphrases: Mapping[str, str]) -> list[Trial]:
    """Measures the paraphrases and the other questions, before and after feedback on the paraphrased originals."""

    def ask(case: Case) -> Recall:
        return search(actor, Search(query=case.query, user_id=user_id, asked_at=case.asked_at, limit=RESULTS))

    with_feedback = [case for case in history.cases if case.query in paraphrases]
    measured = [("paraphrases", replace(case, query=paraphrases[case.query])) for case in with_feedback]
    measured += [("other questions", case) for case in history.cases if case.query not in paraphrases]
    records.reset(actor, Reset(user_id=user_id))
    before = [_measures(case, ask(case)) for _, case in measured]
    try:
        for case in with_feedback:
            _give_feedback(actor, case, ask(case))
        return [
            Trial(group, old, _measures(case, ask(case))) for (group, case), old in zip(measured, before, strict=True)
        ]
    finally:
        records.reset(actor, Reset(user_id=user_id))


def summary(group: str, all_trials: Sequence[Trial]) -> JsonObject:
    """Sums up a group's trials. `margin` is half the 95% interval of the change, from the paired differences."""
    group_trials = [trial for trial in all_trials if trial.group == group]
    report: JsonObject = {"group": group, "questions": len(group_trials)}
    for name in group_trials[0].before:
        before = [one.before[name] for one in group_trials]
        after = [one.after[name] for one in group_trials]
        changes = [new - old for old, new in zip(before, after, strict=True)]
        report[name] = {
            "before": round(statistics.fmean(before), 3),
            "after": round(statistics.fmean(after), 3),
            "margin": round(_Z_95 * statistics.pstdev(changes) / len(group_trials) ** 0.5, 3),
            "better": sum(change > 0 for change in changes),
            "worse": sum(change < 0 for change in changes),
        }
    return report


def _give_feedback(actor: Actor, case: Case, recall: Recall) -> None:
    for result in recall.results:
        signal = "helpful" if _cited(result) & case.evidence else "unhelpful"
        fields = {"recall_id": recall.recall_id, "memory_id": result.id, "signal": signal}
        feedback.give(actor, NewFeedback.model_validate(fields))


def _measures(case: Case, recall: Recall) -> dict[str, float]:
    found = [_cited(result) & case.evidence for result in recall.results]
    first = next((rank for rank, evidence in enumerate(found, 1) if evidence), None)
    return {
        "first": float(first == 1),
        "reciprocal_rank": 1 / first if first else 0,
        "recall": len(set().union(*found)) / len(case.evidence),
    }


def _cited(result: Result) -> set[Evidence]:
    return {(source["conversation_id"], source["id"]) for source in result.sources if source["type"] == "message"}
