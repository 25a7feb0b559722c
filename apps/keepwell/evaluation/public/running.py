"""Runs a public benchmark over HTTP: stores each history as a user of its own, questions it, and erases it."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from uuid import uuid4

from keepwell.client import Keepwell
from keepwell.client.replies import Operation
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject
from keepwell.evaluation.benchmarks import SEARCHES
from keepwell.evaluation.datasets.histories import Case, History, stream_histories
from keepwell.evaluation.public import scores
from keepwell.evaluation.public.journal import Journal, fingerprint
from keepwell.evaluation.public.judging import CRITERIA, Examiner, Unfinished

RESULTS = 50
OPERATION_SECONDS = 3600

Track = Callable[[str, int, int], None]
"""A progress callback, which takes a stage's name, the amount that is done, and the total."""


@dataclass(frozen=True)
class Source:
    path: Path
    benchmark: str
    first: int | None

    def histories(self) -> Iterator[History]:
        return islice(stream_histories(self.path, self.benchmark), self.first)


@dataclass
class Survey:
    digests: list[str] = field(default_factory=list)
    questions: int = 0
    with_evidence: int = 0


def survey(source: Source, *, answering: bool, track: Track) -> Survey:
    """Reads the whole file once, so that damage is reported at the start and not hours into the run."""
    found = Survey()
    answerable = 0
    for number, history in enumerate(source.histories(), 1):
        for case in history.cases if answering else []:
            if not case.answer or case.category not in CRITERIA:
                problem = f"the unknown type {case.category!r}" if case.answer else "no answer"
                raise Invalid(f"A question in entry {number} of {source.path.name} has {problem}: use --no-answers.")
            answerable += 1
        found.digests.append(fingerprint(history))
        found.questions += len(history.cases) + history.adversarial
        found.with_evidence += sum(bool(case.evidence) for case in history.cases)
        track("Checking the file", number, number)
    if not (found.with_evidence or answerable):
        within = f" in its first {source.first} entries" if source.first else ""
        raise Invalid(f"{source.path.name} has no question with evidence{within}.")
    return found


@dataclass
class Run:
    client: Keepwell
    journal: Journal
    searches: Sequence[str]
    examiner: Examiner | None
    max_tokens: int
    track: Track
    clock: Callable[[], float]
    """The clock that times requests."""
    _failures: list[JsonObject] = field(default_factory=list)

    def tidy(self) -> None:
        """Erases the benchmark's users, including any that a killed run left behind, whatever its options were."""
        for user_id in self.journal.users():
            self.client.erasures.start(user_id=user_id, wait=OPERATION_SECONDS)
            self.journal.drop_user(user_id)

    def measure(self, number: int, history: History) -> None:
        """Runs the steps for one history that are not in the journal yet."""
        cases = {f"{number}/{position}": case for position, case in enumerate(history.cases)}
        searches = [
            (name, f"{step_id}/{name}", case)
            for name in self.searches
            for step_id, case in cases.items()
            if case.evidence and not self.journal.get("search", f"{step_id}/{name}")
        ]
        unjudged = {
            step_id: case
            for step_id, case in cases.items()
            if self.examiner and not self.journal.get("verdict", step_id)
        }
        user_id = f"benchmark-{uuid4().hex}"
        try:
            if searches or not all(self.journal.get("answer", step_id) for step_id in unjudged):
                self.journal.put("ingest", str(number), self._ingest(user_id, history))
            for done, (name, step_id, case) in enumerate(searches):
                self.track("Searching", done, len(searches))
                self.journal.put("search", step_id, self._search(user_id, name, case))
            for done, (step_id, case) in enumerate(unjudged.items()):
                self.track("Answering", done, len(unjudged))
                self._examine(user_id, step_id, case)
        finally:
            self.tidy()

    def report(self) -> JsonObject:
        searched = self.journal.all("search")
        answers = None
        if self.examiner:
            figures = scores.accuracy(self.journal.all("answer"), self.journal.all("verdict"), self._failures)
            answers = self.examiner.models | {"max_tokens": self.max_tokens} | figures
        return {
            "ingest": scores.ingest(self.journal.all("ingest")),
            "retrieval": {
                name: scores.retrieval(rows)
                for name in self.searches
                if (rows := [row for row in searched if row["search"] == name])
            },
            "answers": answers,
        }

    def _ingest(self, user_id: str, history: History) -> JsonObject:
        self.journal.add_user(user_id)
        started = time.perf_counter()
        operations = list[Operation]()
        for body in history.conversations:
            self.track("Sending", len(operations), len(history.conversations))
            operations.append(self.client.messages.add(**body, user_id=user_id))
        for done, operation in enumerate(operations):
            self.track("Extracting", done, len(operations))
            self.client.operations.wait(operation, timeout=OPERATION_SECONDS)
        seconds = time.perf_counter() - started
        return {"messages": sum(len(body["messages"]) for body in history.conversations), "seconds": seconds}

    def _ask(self, path: str, user_id: str, case: Case, options: JsonObject) -> tuple[JsonObject, float]:
        body = {"query": case.query, "user_id": user_id, "asked_at": case.asked_at.isoformat(), "limit": RESULTS}
        started = self.clock()
        reply = self.client.request("POST", path, json=body | options)
        return reply, self.clock() - started

    def _search(self, user_id: str, name: str, case: Case) -> JsonObject:
        reply, seconds = self._ask("/v1/search", user_id, case, SEARCHES[name])
        # Only the user's own results count, since a shared message could have the same ids as a piece of evidence.
        scored = scores.score(case.evidence, [one for one in reply["results"] if one["user_id"] == user_id])
        return {"search": name, "category": case.category, "seconds": seconds, **scored}

    def _examine(self, user_id: str, step_id: str, case: Case) -> None:
        assert self.examiner
        about = {"category": case.category, "unanswerable": case.unanswerable}
        try:
            if not (answer := self.journal.get("answer", step_id)):
                options = SEARCHES["default"] | {"max_tokens": self.max_tokens}
                context, seconds = self._ask("/v1/context", user_id, case, options)
                answer = self.examiner.answer(case, context["text"])
                answer["context"] = {"tokens": context["tokens"], "seconds": seconds}
                self.journal.put("answer", step_id, answer)
            self.journal.put("verdict", step_id, about | self.examiner.judge(case, answer["text"]))
        except Unfinished as failure:
            self._failures.append(about | {"cause": str(failure)})
