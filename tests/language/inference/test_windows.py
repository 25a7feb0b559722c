from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from keepwell.language.inference.windows import windows


@given(length=st.integers(0, 2000), size=st.integers(8, 512), overlapping=st.booleans())
def test_windows_fit_overlap_as_asked_and_lose_nothing(length, size, overlapping):
    tokens = list(range(length))
    overlap = size // 6 if overlapping else 0
    split = windows(tokens, size=size, overlap=overlap)

    assert max(len(window) for window in split) <= size
    assert sorted({token for window in split for token in window}) == tokens
    assert all(len(set(left) & set(right)) == overlap for left, right in pairwise(split))
