"""Lets the cross-encoder reorder the best few candidates."""

import math
from collections.abc import Sequence
from dataclasses import replace

from keepwell.inference.reranker import get_reranker
from keepwell.passages.models import Passage
from keepwell.recall.fusion import Candidate, best_first

DEPTH = 30
FUSION_SHARE = 0.2
TEMPERATURE = 4


def rerank(query: str, candidates: Sequence[Candidate]) -> list[Candidate]:
    top = candidates[:DEPTH]
    ids = {passage_id for candidate in top for passage_id in candidate.passage_ids}
    texts = dict(Passage.objects.filter(id__in=ids).values_list("id", "text"))
    logits = dict(zip(texts, get_reranker().score(query, list(texts.values())).tolist(), strict=True))

    def blended(candidate: Candidate) -> Candidate:
        found = [logits[passage_id] for passage_id in candidate.passage_ids if passage_id in logits]
        relevance = 1 / (1 + math.exp(-max(found) / TEMPERATURE)) if found else 0
        return replace(candidate, score=FUSION_SHARE * candidate.score + (1 - FUSION_SHARE) * relevance)

    return best_first([blended(candidate) for candidate in candidates])
