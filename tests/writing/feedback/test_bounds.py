"""Whatever the votes, scores move within their bounds and within policy."""

from uuid import UUID

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.actor import Origin
from keepwell.recall.search.bounds import MAX_FACTOR, RELEVANT_SCORE, Authority, apply_votes

RECORD = st.tuples(
    st.floats(0, 1, allow_subnormal=False),
    st.floats(-1000, 1000),
    st.none() | st.sampled_from(Origin),
    st.sampled_from(["semantic", "procedural"]),
    st.sampled_from(["default", "default", "policy"]),
    st.sampled_from(["", "home"]),
    st.lists(st.integers(0, 7).map(lambda number: UUID(int=number)), max_size=1),
)


@settings(max_examples=300)
@given(st.lists(RECORD, min_size=1, max_size=8), st.sampled_from([0, 0.01, 0.1, 0.5]))
def test_no_votes_move_a_score_out_of_bounds_past_min_score_or_over_what_overrules_it(records, min_score):
    records.sort(key=lambda record: -record[0])
    scores, votes = (np.array([record[at] for record in records]) for at in (0, 1))
    authorities = {at: Authority(UUID(int=at), *record[2:]) for at, record in enumerate(records) if record[2]}

    new = apply_votes(scores, votes, authorities, min_score)

    assert ((scores / MAX_FACTOR <= new) & (new <= scores * MAX_FACTOR)).all()
    assert (new[votes == 0] == scores[votes == 0]).all()
    assert not ((scores < min(min_score, RELEVANT_SCORE)) & (new >= min_score)).any()
    assert not ((scores < RELEVANT_SCORE) & (new >= RELEVANT_SCORE)).any()
    places = np.argsort(np.argsort(-new, kind="stable"))
    for at, above in authorities.items():
        for later in range(at + 1, len(records)):
            if above.is_ruling or (later in authorities and above.overrules(authorities[later])):
                assert places[at] < places[later]
