"""Scores one search, and sums up a benchmark's steps."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean

from keepwell.core.shapes import JsonObject
from keepwell.evaluation.datasets.histories import Evidence

DEPTHS = (5, 10, 20)
CONVERSATIONS = 5
METRICS = (*(f"recall@{depth}" for depth in DEPTHS), f"all_conversations@{CONVERSATIONS}")

Rows = Sequence[JsonObject]


def score(evidence: frozenset[Evidence], results: Rows) -> dict[str, float]:
    """Scores one search. Depth is counted in distinct messages, so a result gains nothing by citing many."""
    sources = [source for result in results for source in result["sources"] if source["type"] == "message"]
    messages = list(dict.fromkeys((source["conversation_id"], source["id"]) for source in sources))
    leading = list(dict.fromkeys(conversation for conversation, _ in messages))[:CONVERSATIONS]
    recalls = [len(evidence.intersection(messages[:depth])) / len(evidence) for depth in DEPTHS]
    complete = all(conversation in leading for conversation, _ in evidence)
    return dict(zip(METRICS, [*recalls, float(complete)], strict=True))


def ingest(rows: Rows) -> JsonObject:
    messages = sum(row["messages"] for row in rows)
    seconds = sum(row["seconds"] for row in rows)
    return {"histories": len(rows), "messages": messages, "messages_per_s": round(messages / seconds, 1)}


def retrieval(rows: Rows) -> JsonObject:
    def means(group: Rows) -> JsonObject:
        return {"questions": len(group)} | {name: round(fmean(row[name] for row in group), 3) for name in METRICS}

    return means(rows) | _latency(rows) | {"by_category": _by_category(rows, means)}


def accuracy(answers: Rows, verdicts: Rows, failures: Rows) -> JsonObject:
    """Sums up the verdicts. An unanswerable question counts in its category, and again under `abstention`."""
    everything = [*verdicts, *failures]
    categories = _by_category(everything, _count_verdicts)
    shares = [one["right"] / one["judged"] for one in categories.values() if one["judged"]]
    return _count_verdicts(everything) | {
        "mean_of_categories": round(fmean(shares), 3) if shares else None,
        "by_category": categories,
        "abstention": _count_verdicts([row for row in everything if row["unanswerable"]]),
        "failures": dict(Counter(row["cause"] for row in failures)),
        "steps": {
            "context": _cost([row["context"] for row in answers], "tokens"),
            "answer": _cost(answers, "input_tokens", "output_tokens"),
            "judge": _cost(verdicts, "input_tokens", "output_tokens"),
        },
    }


def _count_verdicts(rows: Rows) -> JsonObject:
    judged = [row["right"] for row in rows if "right" in row]
    share = round(fmean(judged), 3) if judged else None
    return {"judged": len(judged), "right": sum(judged), "failed": len(rows) - len(judged), "accuracy": share}


def _cost(rows: Rows, *counts: str) -> JsonObject:
    return {"calls": len(rows)} | {name: sum(row[name] for row in rows) for name in counts} | _latency(rows)


def _latency(rows: Rows) -> JsonObject:
    times = sorted(round(row["seconds"] * 1000, 1) for row in rows)
    return {f"p{rank}_ms": times[len(times) * rank // 100] if times else None for rank in (50, 95)}


def _by_category(rows: Rows, sum_up: Callable[[Rows], JsonObject]) -> JsonObject:
    groups = defaultdict(list)
    for row in rows:
        groups[row["category"]].append(row)
    return {category: sum_up(groups[category]) for category in sorted(groups)}
