"""The filters of list and search."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepwell.store.memories.filters import OPERATORS
from tests.callers import Team, texts
from tests.fuzzing import examples

RECORDS = {
    "two": {"level": 2, "tags": ["Red", "blue"], "note": "50% off", "deep": {"on": True}},
    "ten": {"level": 10, "tags": [], "note": None},
    "word": {"level": "10"},
    "bare": {},
}


@pytest.fixture(scope="module")
def stocked(migrated, django_db_blocker):
    with django_db_blocker.unblock():
        caller = Team().key()
        for day, (text, metadata) in enumerate(RECORDS.items(), 1):
            caller.store(text, metadata=metadata, timestamp=f"2024-01-0{day}", confidence=day / 4)
            caller.say(text, metadata=metadata, timestamp=f"2024-01-0{day}", infer=False)
        return caller


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"metadata.level": {"gte": 9}}, "ten"),
        ({"metadata": {"level": {"gte": 9}}}, "ten"),
        ({"metadata.level": 10.0}, "ten"),
        ({"metadata.level": "10"}, "word"),
        ({"metadata.level": {"gt": 1, "lt": 10}}, "two"),
        ({"metadata.level": {"ne": 2}}, "bare ten word"),
        ({"metadata.level": {"in": [2, "10"]}}, "two word"),
        ({"metadata.level": {"in": []}}, ""),
        ({"metadata.level": {"nin": [2, 10]}}, "bare word"),
        ({"metadata.level": {"exists": False}}, "bare"),
        ({"metadata.note": {"exists": True}}, "two"),
        ({"metadata.note": {"contains": "0% "}}, "two"),
        ({"metadata.note": {"contains": "5_"}}, ""),
        ({"metadata.tags": {"contains": "blue"}}, "two"),
        ({"metadata.tags": {"contains": "red"}}, ""),
        ({"metadata.tags": {"icontains": "RED"}}, "two"),
        ({"metadata.deep.on": True}, "two"),
        ({"not": {"metadata.level": {"gte": 9}}}, "bare two word"),
        ({"OR": [{"text": "bare"}, {"and": [{"user_id": "u1"}, {"metadata.level": 2}]}]}, "bare two"),
        ({"timestamp": {"gte": "2024-01-03"}}, "bare word"),
        ({"run_id": None, "text": {"icontains": "T"}}, "ten two"),
        ({"or": [{"user_id": "u2"}, {"user_id": {"ne": "u1"}}]}, ""),
    ],
)
def test_list_and_search_agree(database, stocked, filters, expected):
    assert texts(stocked.memories(user_id="u1", filters=filters)) == expected.split()
    for include in ("memories", "messages"):
        assert texts(stocked.search("anything", filters=filters, include=[include], rerank=False)) == expected.split()


@pytest.mark.parametrize(
    "filters",
    [
        {"metadata.level": {"about": 9}},
        {"metadata": {"level": {"about": 9}}},
        {"level": 2},
        {"confidence": {"gt": "high"}},
        {"created_at": {"gt": "soon"}},
        {"kind.x": "y"},
        {"metadata.level": {}},
        {"metadata.level": {"in": 2}},
        {"metadata.level": {"gt": [1]}},
        {"metadata.level": {"exists": "yes"}},
        {"and": []},
        {"or": [{}]},
        {"and": {"kind": "semantic"}},
        {"or": [{"kind": "semantic"}] * 300},
    ],
)
def test_a_filter_that_cannot_be_read_is_refused(database, stocked, filters):
    assert "filters" in stocked.get("/memories", filters=filters, expect=400)["detail"]
    stocked.post("/search", {"query": "x", "user_id": "u1", "filters": filters}, expect=400)
    stocked.delete("/memories", user_id="u1", filters=filters, expect=400)


@pytest.mark.parametrize("one", [{"text": "two"}, {"not": {"text": {"ne": "two"}}}, {"metadata": {"level": {"eq": 2}}}])
def test_a_filter_may_hold_exactly_its_limit_of_conditions(database, stocked, one):
    assert texts(stocked.memories(filters={"or": [one] * 100})) == ["two"]
    assert "100 conditions" in stocked.get("/memories", filters={"or": [one] * 101}, expect=400)["detail"]


FIELDS = ["metadata", "metadata.level", "metadata.tags", "value", "kind", "confidence", "timestamp", "occurred_end"]
WORDS = st.sampled_from([*FIELDS, *OPERATORS, "role", "id", "and", "or", "not", "2024-01-02", "%s", "'"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, min_size=1, max_size=2),
    max_leaves=4,
)


@examples(300)
@given(filters=st.dictionaries(WORDS, JSON, min_size=1, max_size=1))
def test_any_filter_is_refused_or_splits_the_records_with_its_negation(database, stocked, filters):
    response = stocked.request("GET", "/memories", filters=filters)

    assert response.status_code in (200, 400)
    if response.status_code == 200:
        assert texts(response.json()["results"] + stocked.memories(filters={"not": filters})) == sorted(RECORDS)
