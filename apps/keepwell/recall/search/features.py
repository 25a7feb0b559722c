"""What the rescoring knows about each candidate. docs/reference/recall.md explains the names.

A message and the memories drawn from it are one piece of evidence, so they share the features that are fitted.
"""

import numpy as np

from keepwell.core.actor import Origin
from keepwell.recall.search.corpus import NOWHERE, Scores, best_by, name_hash
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals
from keepwell.store.memories.clocks import Clocks

RECENT_DAYS = 90
_STEPS = {-2: "two_before", -1: "before", 1: "after", 2: "two_after"}
_DAY = 86_400


def of_evidence(field: SearchSet, question: Question, signals: Signals) -> dict[str, Scores]:
    corpus = field.corpus
    at = signals.candidates
    records = field.corpus.records
    meaning = signals.meaning
    wording = signals.wording
    timing = signals.timing
    anchor = corpus.anchor[at]
    before = corpus.neighbours[-1][at]
    spoken = corpus.is_message[anchor]
    answers = (before != NOWHERE) & records["asks"][before]
    found: dict[str, Scores] = {}
    for name, scores in (("meaning", meaning.standard), ("words", wording.relative)):
        group = best_by(corpus.anchor, scores)[at]
        found[name] = group
        found[f"{name}_of_message"] = scores[anchor]
        found[f"{name}_of_conversation"] = best_by(corpus.conversation, scores)[at]
        for step, label in _STEPS.items():
            beside = corpus.neighbours[step][at]
            # What came from no conversation gets the neighbours that a message with its score usually has.
            found[f"{name}_{label}"] = np.where(beside == NOWHERE, np.where(spoken, 0, group / 3), scores[beside])
        found[f"{name}_of_question"] = found[f"{name}_before"] * answers

    named = corpus.speakers.intersection(map(name_hash, question.phrases))
    dated = best_by(corpus.anchor, np.isfinite(records["first_day"]).astype(np.float32))[at]
    by_assistant = spoken & (records["origin"][anchor] == Origin.MODEL.rank)
    facts = np.bincount(corpus.anchor, corpus.is_memory)[anchor]
    return found | {
        "coverage_nearby": wording.nearby[at],
        "conversation_words": wording.conversation[at],
        "conversation_words_for_list": wording.conversation[at] * ("several" in question.cues),
        "meaning_for_list": found["meaning_of_message"] * ("several" in question.cues),
        **{f"graph_{name}": best_by(corpus.anchor, ranks)[at] for name, ranks in signals.paths.items()},
        "speaks_of_date": timing.speaks_of[at],
        "said_at_date": timing.said_in[at],
        "activation": timing.activation[at],
        "other_speaker": spoken & bool(named) & ~np.isin(records["speaker"][anchor], list(named)),
        "by_assistant": by_assistant & ("answer" not in question.cues),
        "answer_by_assistant": by_assistant & ("answer" in question.cues),
        "dated": dated,
        "dated_when_asked": dated * ("time" in question.cues),
        "asks": records["asks"][anchor],
        "answers": answers,
        "opens": spoken & (records["position"][anchor] < 2),
        "length": np.where(spoken, np.log1p(np.minimum(corpus.words[anchor], 80)) - np.log(30), 0),
        "no_fact": (facts == 0) & ~by_assistant,
        "facts": np.log(np.maximum(facts, 1)),
    }


def of_record(field: SearchSet, question: Question, signals: Signals, clocks: Clocks) -> dict[str, Scores]:
    """Public data cannot teach the weights of these, so they are set by hand."""
    corpus = field.corpus
    at = signals.candidates
    records = field.corpus.records
    own = signals.meaning.standard + signals.wording.relative + corpus.is_memory
    age = np.maximum(min(records["said"].max(), question.asked_at.timestamp() / _DAY + 1) - records["said"][at], 0)
    oldest_fresh = (clocks.moment - clocks.stale_after).timestamp() / _DAY if clocks.stale_after else -np.inf
    recency = np.exp(-age / RECENT_DAYS)
    return {
        "behind_its_group": (best_by(corpus.anchor, own) - own)[at],
        "recency": recency,
        "recency_when_asked": recency * ("present" in question.cues),
        "doubt": 1 - records["confidence"][at],
        "origin": corpus.is_memory[at] * (records["origin"][at] - Origin.USER.rank),
        "stale": records["verified"][at] < oldest_fresh,
    }
