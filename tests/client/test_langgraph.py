"""The LangGraph store, with the real package."""

import asyncio
import random
from datetime import timedelta

import pytest
from langgraph.store.base import GetOp, Item, ListNamespacesOp, MatchCondition, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from keepwell.client import Forbidden, InvalidRequest
from keepwell.client.langgraph import KeepwellStore, NotStored
from tests.client.wires import in_process
from tests.live import eventually
from tests.manual.pages import example

ADA = ("users", "ada")
BOB = ("users", "bob")
NAMESPACES = [("users",), ADA, (*ADA, "a/b"), (*ADA, "a", "b"), ("users", "ad"), ("é%2F",), ("é%2F", "users", "ada")]
FILTERS = [
    None,
    {"n": 1},
    {"n": {"$gt": 1, "$lte": 10}},
    {"n": {"$gte": 2}, "tag": {"$ne": "x"}},
    {"n": {"$lt": 9.5}},
    {"tag": None},
    {"tag": ["x"]},
    {"tag": {"$eq": {"deep": "x"}}},
    {"tag": {"deep": "x"}},
]


@pytest.fixture(autouse=True)
def untraced(monkeypatch):
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")


@pytest.fixture
def store(agent):
    return KeepwellStore(in_process(agent))


def keys(items):
    return [item.key for item in items]


def any_op(draw):
    namespace = draw.choice(NAMESPACES)
    key = draw.choice(["ada", "a/b", ""])
    value = {"n": draw.choice([1, 2, 9.5, 10])} | draw.choice([{}, *({"tag": t} for t in ("x", ["x"], {"deep": "x"}))])
    prefix = namespace[: draw.randint(0, 3)]
    pattern = tuple(draw.choice([label, label, "*"]) for label in prefix)
    conditions = draw.choice([(), (MatchCondition("prefix", pattern),), (MatchCondition("suffix", pattern),)])
    return draw.choice(
        [
            *[PutOp(namespace, key, value, index=draw.choice([None, False, ["tag"]]))] * 4,
            PutOp(namespace, key, None),
            GetOp(namespace, key),
            *[SearchOp(prefix, draw.choice(FILTERS), limit=100, query=draw.choice([None, None, "x"]))] * 2,
            ListNamespacesOp(conditions, draw.choice([None, 1, 2]), draw.choice([2, 100]), draw.choice([0, 1])),
        ]
    )


def plain(result):
    if isinstance(result, Item):
        return result.namespace, result.key, result.value
    if result and isinstance(result[0], Item):
        return sorted(map(plain, result), key=lambda item: item[:2])
    return result


@pytest.mark.parametrize("seed", [1, 2])
def test_any_batches_give_what_langgraphs_own_store_gives(store, seed):
    draw = random.Random(seed)
    held = {}
    for _ in range(25):
        ops = [any_op(draw) for _ in range(draw.randint(1, 4))]
        expected = []
        for op in ops:
            # A new model each time, since InMemoryStore lists every namespace that was ever read or emptied.
            model = InMemoryStore()
            model.batch(PutOp(*address, value) for address, value in held.items() if value)
            expected += model.batch([op])
        assert [plain(one) for one in store.batch(iter(ops))] == [plain(one) for one in expected], ops
        held |= {(op.namespace, op.key): op.value for op in ops if isinstance(op, PutOp)}
    assert plain(store.search((), limit=100)) == sorted((*at, value) for at, value in held.items() if value)


def test_a_batch_reads_what_was_there_before_it_and_its_last_put_wins(store):
    ops = [PutOp(ADA, "k", {"n": 1}), GetOp(ADA, "k"), PutOp(ADA, "k", None), PutOp(ADA, "k", {"n": 2})]
    for one in (store, InMemoryStore()):
        assert one.batch(ops) == [None] * 4
        assert one.get(ADA, "k").value == {"n": 2}


@pytest.mark.parametrize("index", [None, False])
def test_a_value_comes_back_as_it_was_put_and_a_delete_revives_none(store, index):
    for value in ({"n": 1}, {}, {"n": 1}, {"n": True}, {"": [None, {"é": " x\n"}]}, {"n": 1}):
        store.put(ADA, "k", value, index=index)
        assert repr([item.value for item in store.search(ADA)]) == repr([value])
    store.put(ADA, "k", {"n": 1e100}, index=index)
    assert float(store.get(ADA, "k").value["n"]) == 1e100
    store.delete(ADA, "k")
    assert (store.get(ADA, "k"), store.list_namespaces()) == (None, [])


def test_a_query_ranks_what_is_indexed_and_the_rest_follows_unscored(store):
    store.put(ADA, "food", {"text": "Loves pizza and pasta."})
    store.put(ADA, "car", {"text": "Drives a van.", "aside": "Favourite food to eat"}, index=["text"])
    store.put(ADA, "hidden", {"text": "Favourite food to eat"}, index=False)
    store.put(BOB, "food", {"text": "Eats only sushi."})
    query = "What food do they like to eat?"
    found = store.search(ADA, query=query)
    assert [(item.key, item.score is None) for item in found] == [("food", False), ("car", False), ("hidden", True)]
    for asked in (query, None):
        pages = [store.search(ADA, query=asked, limit=1, offset=offset) for offset in range(4)]
        assert [key for page in pages for key in keys(page)] == keys(store.search(ADA, query=asked))
    assert {item.namespace for item in store.search(("users",), query=query, limit=2)} == {ADA, BOB}


def test_erasing_a_user_takes_their_items_and_no_others(keepwell):
    store = KeepwellStore(keepwell, user_namespaces=[("orgs", "*", "{user_id}")])
    for namespace in [("orgs", "x", "ada", "notes"), ("orgs", "y", "ada"), ("orgs", "x", "bob"), ("orgs", "x")]:
        store.put(namespace, "k", {"n": 1})
    keepwell.erasures.start(user_id="ada", wait=True)
    assert store.list_namespaces() == [("orgs", "x"), ("orgs", "x", "bob")]


def test_a_bound_key_keeps_all_its_items_to_its_user(team, store):
    bound = KeepwellStore(in_process(team.key(user_id="ada")))
    store.put(BOB, "k", {"of": "bob"})
    store.put(("settings",), "k", {"of": "all"})
    bound.put(ADA, "k", {"of": "ada"})
    bound.put(("settings",), "k", {"of": "ada"})
    assert [item.value["of"] for item in bound.search((), query="of")] == ["ada", "ada"]
    assert sorted(item.value["of"] for item in store.search(())) == ["ada", "all", "bob"]
    with pytest.raises(Forbidden):
        bound.get(BOB, "k")
    store.delete(("settings",), "k")
    assert bound.get(("settings",), "k").value == {"of": "ada"}


def test_a_key_that_is_bound_to_an_agent_and_a_run_works(team):
    bound = KeepwellStore(in_process(team.key(agent_id="a1", run_id="r1")))
    bound.put(("notes",), "k", {"text": "Likes tea."})
    assert bound.search(("notes",), query="tea")[0].score
    with pytest.raises(Forbidden):
        bound.put(ADA, "k", {"text": "Likes tea."})


@pytest.mark.parametrize("binding", [{"user_id": "bob"}, {"run_id": "r1"}])
def test_an_end_users_key_reads_no_item_of_a_namespace_that_is_nobodys(team, agent, store, binding):
    store.put(("ada", "memories"), "k", {"text": "Has asthma."})
    bob = team.key(**binding)
    asked = {"query": "asthma", "agent_id": "langgraph"}

    [item] = agent.post("/search", asked)["results"]
    assert bob.post("/search", asked)["results"] == []
    bob.get(f"/memories/{item['id']}", expect=404)


@pytest.mark.parametrize(("effect", "error"), [("hold", NotStored), ("refuse", Forbidden)])
def test_a_write_that_policy_stops_raises(store, keepwell, effect, error):
    store.put(ADA, "old", {"n": 1}, index=False)
    keepwell.policy.put([{"name": "careful", "match": {"role": "agent"}, "effect": effect}])
    with pytest.raises(error):
        store.put(ADA, "new", {"n": 2})
    with pytest.raises(error):
        store.put(ADA, "old", {"n": 2}, index=False)
    with pytest.raises(NotStored):
        store.delete(ADA, "old")
    assert plain(store.search(ADA)) == [(ADA, "old", {"n": 1})]


def test_a_held_item_appears_once_approved_and_keepwells_own_search_finds_it(agent, keepwell):
    store = KeepwellStore(in_process(agent), origin="external")
    with pytest.raises(NotStored) as raised:
        store.put(ADA, "k", {"text": "Likes tea."}, index=["text"])
    keepwell.reviews.approve(raised.value.review_id)
    assert store.get(ADA, "k").value == {"text": "Likes tea."}
    assert [result.text for result in keepwell.search("tea", user_id="ada").results] == ["Likes tea."]


def test_items_that_say_the_same_stay_apart_through_consolidation(store, keepwell):
    store.batch(PutOp(ADA, key, {"text": "Likes tea."}) for key in "ab")
    keepwell.operations.wait(keepwell.request("POST", "/v1/consolidations", json={"user_id": "ada"})["id"])
    assert sorted(keys(item for item in store.search(ADA, query="tea") if item.score)) == ["a", "b"]


@pytest.mark.parametrize("index", [None, False])
def test_a_put_that_loses_to_an_admins_value_raises(store, keepwell, index):
    KeepwellStore(keepwell, origin="admin").put(ADA, "k", {"n": 1}, index=index)
    with pytest.raises((NotStored, Forbidden)):
        store.put(ADA, "k", {"n": 2}, index=index)
    assert store.get(ADA, "k").value == {"n": 1}


def test_a_redacted_secret_is_warned_of(store):
    with pytest.warns(UserWarning, match="redacted"):
        store.put(ADA, "login", {"password": "hunter2-Xy9!"})
    assert "hunter2" not in str(store.get(ADA, "login").value)


def test_reading_renews_a_ttl_and_a_put_without_one_clears_it(store):
    def expiry():
        return next(store.client.memories.list()).expires_at

    store.put(ADA, "k", {"n": 1}, ttl=60)
    first = expiry()
    assert timedelta(minutes=59) < first - store.get(ADA, "k", refresh_ttl=False).created_at <= timedelta(minutes=60)
    assert expiry() == first
    store.get(ADA, "k")
    assert expiry() > first
    store.put(ADA, "k", {"n": 1})
    assert expiry() is None


def test_an_item_expires_and_its_earlier_value_stays_gone(store):
    store.put(ADA, "k", {"n": 1})
    store.put(ADA, "k", {"n": 2}, ttl=0.03)
    assert eventually(lambda: store.get(ADA, "k", refresh_ttl=False) is None, seconds=20)


def test_what_the_store_cannot_do_is_named(store):
    with pytest.raises(ValueError, match=r"\$regex"):
        store.search(ADA, filter={"n": {"$regex": "x"}})
    with pytest.raises(ValueError, match="dot"):
        store.search(ADA, filter={"a.b": 1})
    with pytest.raises(ValueError, match="200"):
        store.search(ADA, query="x", offset=195)
    with pytest.raises(InvalidRequest, match="256"):
        store.put(ADA, "k" * 256, {"n": 1})


def test_the_manuals_graph_remembers_across_sync_and_async_runs(live, user, monkeypatch):
    monkeypatch.setenv("KEEPWELL_URL", live.url)
    monkeypatch.setenv("KEEPWELL_API_KEY", live.first_key)
    exec(example("langgraph", "from typing").replace('"ada"', repr(user)), names := {})
    graph = names["graph"]
    asked = {"user_id": user, "said": "Where do I live?"}
    assert asyncio.run(graph.ainvoke(asked))["recalled"] == ["I live in Lisbon."]
    asyncio.run(graph.store.aput(("users", user), "k", {"n": 1}))
    assert asyncio.run(graph.store.aget(("users", user), "k")).value == {"n": 1}
