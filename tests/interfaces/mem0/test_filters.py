"""Mem0's filter grammar, against a plain model of it."""

from datetime import UTC, datetime
from operator import eq, ge, gt, le, lt

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.callers import Team
from tests.interfaces.mem0.calling import Mem0

IDS = {"user_id": ["ana", "bo"], "agent_id": ["chef", "coach"], "app_id": ["shop", "bank"], "run_id": ["r1", "r2"]}
DAYS = ["2024-01-01", "2024-06-01", "2025-01-01"]
ENDS = ["2090-01-01", "2091-01-01"]
WORDS = ["Tea", "jazz", "50%"]
VALUES = ["gold", "golden", 1, True, ["gold"]]
CATEGORIES = ["Food", "music"]
SIGNS = {"eq": eq, "gt": gt, "gte": ge, "lt": lt, "lte": le}


@pytest.fixture(scope="module")
def stocked(migrated, django_db_blocker):
    """A team, and its memories as the model sees them."""
    with django_db_blocker.unblock():
        team = Team()
        records = []
        mem0 = Mem0(team.key("agent"))
        for number in range(1, 19):
            ids = {
                name: values[number // step % 2]
                for step, (name, values) in enumerate(IDS.items(), 1)
                if (number % 15 + 1) >> (step - 1) & 1
            }
            metadata = {"tier": VALUES[number % 5]} if number % 4 else {}
            metadata |= {"categories": CATEGORIES[: number % 3]}
            fields = {"metadata": metadata, "timestamp": DAYS[number % 3], **ids}
            fields["expiration_date"] = [*ENDS, None][number // 2 % 3]
            text = f"Note {number} on {WORDS[number // 3 % 3]}"
            records.append({"id": mem0.store(text, **fields), "text": text, **fields})
        [fact] = mem0.infer("I am vegetarian.", user_id="ana", run_id="r2", timestamp=DAYS[0])["results"]
        records.append({"id": fact["id"], "text": fact["memory"], "metadata": {}, "timestamp": DAYS[0]})
        records[-1] |= {"user_id": "ana", "run_id": "r2"}
        team.key("admin").store("A note that the whole project shares", shared="project")
        yield mem0, Mem0(team.key("reader", user_id="ana")), records


def same(one, other):
    return type(one) is type(other) and one == other


def holds(value, operator, operand):
    if operator == "ne":
        return not holds(value, "eq", operand)
    if value is None:
        return False
    if operator == "in":
        return value in operand
    if operator == "contains":
        return isinstance(value, str | list) and operand in value
    if operator == "eq":
        return operand == "*" or same(value, operand)
    return SIGNS[operator](value, operand)


def operations(value, bare="eq"):
    return value.items() if isinstance(value, dict) else [(bare, value)]


def matches(record, filters):
    return all(member_matches(record, name, value) for name, value in filters.items())


def member_matches(record, name, value):
    if name in ("AND", "OR", "NOT"):
        found = [matches(record, one) for one in (value if isinstance(value, list) else [value])]
        return {"AND": all(found), "OR": any(found), "NOT": not any(found)}[name]
    if name == "metadata":
        return all(holds(record["metadata"].get(key), *test) for key in value for test in operations(value[key]))
    if name == "memory_ids":
        return record["id"] in (value["in"] if isinstance(value, dict) else value)
    [(operator, operand)] = operations(value)
    if name == "keywords":
        return operand in record["text"] if operator == "contains" else operand.lower() in record["text"].lower()
    if name == "categories":
        own = record["metadata"].get("categories", [])
        return any(one in operand if operator == "in" else operand.lower() in one.lower() for one in own)
    if isinstance(operand, int):
        operand = datetime.fromtimestamp(operand, UTC).date().isoformat()
    return holds(record.get("timestamp" if name == "created_at" else name), operator, operand)


def conditions(ids):
    pick = st.sampled_from

    def operated(operators, operands):
        return st.dictionaries(pick(operators), operands, min_size=1, max_size=1)

    def either(operands, operators):
        return (
            operands
            | operated(operators, operands)
            | operated(["in"], st.lists(operands.filter("*".__ne__), max_size=2))
        )

    order = ["gt", "gte", "lt", "lte", "ne"]
    tier = pick([*VALUES, "*"])
    fields = {name: either(pick([*values, "nobody", "*"]), ["eq", "ne"]) for name, values in IDS.items()} | {
        "created_at": either(pick(DAYS), order),
        "timestamp": operated(order, pick([1704067200, 1717200000])),
        "expiration_date": either(pick(ENDS), order),
        "keywords": operated(["contains", "icontains"], pick(["tea", "Tea", "%", "J"])),
        "categories": operated(["in"], st.lists(pick(CATEGORIES), max_size=2))
        | operated(["contains"], pick(["foo", "MUS"])),
        "memory_ids": st.lists(pick(ids), max_size=9) | operated(["in"], st.lists(pick(ids), max_size=9)),
        "metadata": st.fixed_dictionaries(
            {"tier": tier | operated(["eq", "ne"], tier) | operated(["contains"], pick(["gold", "old"]))}
        ),
    }
    leaf = pick([*fields, *IDS]).flatmap(lambda name: st.fixed_dictionaries({name: fields[name]}))
    return st.recursive(
        leaf,
        lambda inner: (
            operated(["AND", "OR", "NOT"], st.lists(inner, min_size=1, max_size=3))
            | operated(["NOT"], inner)
            | st.builds(lambda one, other: one | other, inner, inner)
        ),
        max_leaves=5,
    )


def test_list_and_search_select_what_the_model_does_and_a_bound_key_only_its_own(stocked):
    mem0, anas, records = stocked
    sizes = set()

    @settings(max_examples=70)
    @given(conditions([record["id"] for record in records]))
    def check(filters):
        expected = {record["id"] for record in records if matches(record, filters)}
        own = {record["id"] for record in records if record.get("user_id") == "ana"}
        # Always true, but it names an id, as every filter must.
        scoped = {"AND": [filters, {"NOT": {"user_id": "someone else"}}]}
        assert {one["id"] for one in mem0.all(scoped)} == expected
        assert {one["id"] for one in mem0.search("note", scoped, top_k=50, threshold=0, rerank=False)} == expected
        assert {one["id"] for one in anas.all({"OR": [filters, filters]})} == expected & own
        sizes.add(len(expected))

    check()
    assert len(sizes) > 10


@pytest.mark.parametrize(
    ("filters", "named"),
    [
        ({}, "must name"),
        ({"keywords": "tea"}, "must name"),
        ({"user_id": ""}, "filters.user_id"),
        ({"user_id": None}, "filters.user_id"),
        ({"user_id": 1.5}, "filters.user_id"),
        ({"user_id": {}}, "filters.user_id"),
        ({"user_id": {">=": "a"}}, "filters.user_id.>="),
        ({"user_id": {"in": "ana"}}, "filters.user_id.in"),
        ({"user_id": {"in": ["a"] * 1001}}, "1,000"),
        ({"user_id": "ana", "tier": "gold"}, "filters.tier"),
        ({"user_id": "ana", "created_at": {"gt": "soon"}}, "filters.created_at.gt"),
        ({"user_id": "ana", "created_at": {"gt": 10**400}}, "filters.created_at.gt"),
        ({"user_id": "ana", "metadata": "gold"}, "filters.metadata"),
        ({"user_id": "ana", "metadata": {"a": {"b": 1}}}, "filters.metadata.a.b"),
        ({"user_id": "ana", "categories": {"in": [1]}}, "filters.categories.in"),
        ({"user_id": "ana", "OR": []}, "filters.OR"),
        ({"user_id": "ana", "NOT": {}}, "filters.NOT"),
        ({"AND": ["ana"]}, "filters.AND.0"),
        ({"OR": [{"user_id": "ana"}] * 101}, "at most 100"),
    ],
)
def test_an_unreadable_filter_is_refused_by_name(stocked, filters, named):
    assert named in stocked[0].call("POST", "/v3/memories/", {"filters": filters}, expect=400)["detail"]


def test_the_javascript_clients_spelling_and_options_beside_the_filter_narrow_too(stocked):
    mem0, _, records = stocked

    def expect(filters, **options):
        found = {one["id"] for one in mem0.all({"userId": "*"}, **options)}
        assert found == {one["id"] for one in records if matches(one, {"user_id": "*", **filters})} != set()

    expect({})
    expect({"categories": {"in": ["music"]}}, categories=["music"])
    expect({"metadata": {"tier": "golden"}}, metadata={"tier": "golden"})
    expect({"keywords": {"icontains": "tea"}}, keywords="tea")
    expect({"created_at": DAYS[1]}, start_date=DAYS[1], end_date=DAYS[1])
