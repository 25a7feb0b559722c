"""Computes the features that the rescoring weighs for each candidate. docs/reference/recall.md explains their names.

A message and the memories that were extracted from it are one piece of evidence, so they share the fitted features.
"""

import numpy as np

from keepwell.core.actor import Origin
from keepwell.recall.search.corpus import NO_INDEX, Scores, group_max, name_hash
from keepwell.recall.search.question import Question
from keepwell.recall.search.search_set import SearchSet
from keepwell.recall.search.signals import Signals
from keepwell.store.memories.clocks import Clocks

RECENT_DAYS = 90
_STEPS = {-2: "two_before", -1: "before", 1: "after", 2: "two_after"}
_SECONDS_PER_DAY = 86_400


def of_evidence(search_set: SearchSet, question: Question, signals: Signals) -> dict[str, Scores]:
    """Returns the features that a whole group shares. `keepwell eval fit` fits their weights."""
    corpus = search_set.corpus
    candidates = signals.candidates
    records = corpus.records
    semantic = signals.semantic
    lexical = signals.lexical
    temporal = signals.temporal
    anchor = corpus.anchor[candidates]
    before = corpus.neighbours[-1][candidates]
    from_message = corpus.is_message[anchor]
    answers = (before != NO_INDEX) & records["asks"][before]
    features: dict[str, Scores] = {}
    for name, scores in (("meaning", semantic.z_score), ("words", lexical.relative)):
        group = group_max(corpus.anchor, scores)[candidates]
        features[name] = group
        features[f"{name}_of_message"] = scores[anchor]
        features[f"{name}_of_conversation"] = group_max(corpus.conversation, scores)[candidates]
        for step, label in _STEPS.items():
            neighbour = corpus.neighbours[step][candidates]
            # A record from no conversation has no neighbours. It gets the score that neighbours usually have.
            features[f"{name}_{label}"] = np.where(
                neighbour == NO_INDEX, np.where(from_message, 0, group / 3), scores[neighbour]
            )
        features[f"{name}_of_question"] = features[f"{name}_before"] * answers

    named_speakers = corpus.speakers.intersection(map(name_hash, question.phrases))
    by_named_speaker = (records["speaker"][anchor, None] == list(named_speakers)).any(axis=1)
    dated = group_max(corpus.anchor, np.isfinite(records["first_day"]).astype(np.float32))[candidates]
    by_assistant = from_message & (records["origin"][anchor] == Origin.MODEL.rank)
    facts = np.bincount(corpus.anchor, corpus.is_memory)[anchor]
    return features | {
        "coverage_nearby": lexical.nearby[candidates],
        "conversation_words": lexical.conversation[candidates],
        "conversation_words_for_list": lexical.conversation[candidates] * ("several" in question.cues),
        "meaning_for_list": features["meaning_of_message"] * ("several" in question.cues),
        **{f"graph_{name}": group_max(corpus.anchor, ranks)[candidates] for name, ranks in signals.paths.items()},
        "speaks_of_date": temporal.speaks_of[candidates],
        "said_at_date": temporal.said_in[candidates],
        "activation": temporal.activation[candidates],
        "other_speaker": from_message & bool(named_speakers) & ~by_named_speaker,
        "by_assistant": by_assistant & ("answer" not in question.cues),
        "answer_by_assistant": by_assistant & ("answer" in question.cues),
        "dated": dated,
        "dated_when_asked": dated * ("time" in question.cues),
        "asks": records["asks"][anchor],
        "answers": answers,
        "opens": from_message & (records["position"][anchor] < 2),
        "length": np.where(from_message, np.log1p(np.minimum(corpus.word_count[anchor], 80)) - np.log(30), 0),
        "no_fact": (facts == 0) & ~by_assistant,
        "facts": np.log(np.maximum(facts, 1)),
    }


def of_record(search_set: SearchSet, question: Question, signals: Signals, clocks: Clocks) -> dict[str, Scores]:
    """Returns the features of the single record. Public data cannot teach their weights, which are set by hand."""
    corpus = search_set.corpus
    candidates = signals.candidates
    records = corpus.records
    own_score = signals.semantic.z_score + signals.lexical.relative + corpus.is_memory
    latest_day = min(records["said"].max(), question.asked_at.timestamp() / _SECONDS_PER_DAY + 1)
    age = np.maximum(latest_day - records["said"][candidates], 0)
    oldest_fresh = -np.inf
    if clocks.stale_before:
        oldest_fresh = clocks.stale_before.timestamp() / _SECONDS_PER_DAY
    recency = np.exp(-age / RECENT_DAYS)
    return {
        "behind_its_group": (group_max(corpus.anchor, own_score) - own_score)[candidates],
        "recency": recency,
        "recency_when_asked": recency * ("present" in question.cues),
        "doubt": 1 - records["confidence"][candidates],
        "origin": corpus.is_memory[candidates] * (records["origin"][candidates] - Origin.USER.rank),
        "stale": records["verified"][candidates] < oldest_fresh,
    }
