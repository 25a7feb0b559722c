"""Random histories, in any order of arrival, against a small model of the rules."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple
from uuid import uuid4

from hypothesis import example, given, settings
from hypothesis import strategies as st

from keepwell.store.memories import projection
from keepwell.store.memories.models import Memory
from tests.callers import Team, texts

ORIGINS = ["model", "user", "admin"]
DAYS = range(6)


class Said(NamedTuple):
    text: str
    day: int
    origin: str
    confidence: float
    lasts: int | None

    @property
    def rank(self):
        return (ORIGINS.index(self.origin), self.day, self.confidence)

    def alive_on(self, day):
        return self.lasts is None or day < self.day + self.lasts


def true_on(history, day):
    """Day by day, the best of what still held and what was newly said."""
    holding = []
    for today in range(day + 1):
        contest = [said for said in holding if said.alive_on(today)] + [said for said in history if said.day == today]
        holding = [said for said in contest if said.rank == max(other.rank for other in contest)]
    return sorted({said.text for said in holding})


def moment(day):
    return (datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=day)).isoformat()


def histories(origins, lasts):
    said = st.builds(
        Said, st.sampled_from("abc"), st.sampled_from(DAYS), st.sampled_from(origins), st.sampled_from([0.5, 1]), lasts
    )
    return st.lists(said, min_size=2, max_size=7).flatmap(st.permutations)


def play(caller, history):
    user_id = uuid4().hex
    known = []
    for said in history:
        expires_at = said.lasts and moment(said.day + said.lasts)
        fields = {"origin": said.origin, "confidence": said.confidence, "expires_at": expires_at}
        caller.store(said.text, user_id=user_id, key="k", timestamp=moment(said.day), **fields)
        known.append(datetime.now(UTC).isoformat())
    return user_id, known


@settings(max_examples=25)
@example(
    history=[
        Said("a", 0, "user", 1, None),
        Said("a", 3, "user", 1, None),
        Said("c", 3, "user", 0.5, None),
        Said("c", 0, "user", 1, 1),
        Said("c", 4, "user", 1, None),
    ]
)
@given(history=histories(ORIGINS, st.none()) | histories(ORIGINS[:2], st.sampled_from([None, 1, 2])))
def test_every_pair_of_clocks_agrees_with_the_model(admin, history):
    user_id, known = play(admin, history)

    for count, known_at in enumerate(known, 1):
        for day in DAYS:
            listed = admin.memories(user_id=user_id, as_of=moment(day), known_at=known_at)
            assert texts(listed) == true_on(history[:count], day)
            assert {memory["status"] for memory in listed} <= {"active"}
        assert texts(admin.memories(user_id=user_id, known_at=known_at)) == true_on(history[:count], 99)
    for day in DAYS:
        assert texts(admin.search("a", user_id=user_id, as_of=moment(day), rerank=False)) == true_on(history, day)
    everything = admin.memories(user_id=user_id, status="all")
    ids = {memory["id"] for memory in everything}
    assert all((memory["superseded_by"] in ids) == (memory["status"] == "superseded") for memory in everything)


ACTS = st.sampled_from(
    [
        ("PATCH", "", {"text": "b"}),
        ("PATCH", "", {"key": "other", "metadata": {"n": 1.5}}),
        ("PATCH", "", {"timestamp": moment(2)}),
        ("PATCH", "", {"origin": "model", "expires_at": None}),
        ("POST", "/supersede", {"text": "c", "timestamp": moment(3)}),
        ("POST", "/expire", {"at": moment(4)}),
        ("POST", "/verify", None),
        ("DELETE", "", None),
    ]
)


@settings(max_examples=25)
@given(
    history=histories(ORIGINS, st.sampled_from([None, 2])),
    acts=st.lists(st.tuples(st.integers(0, 9), ACTS), max_size=6),
)
def test_rows_rebuilt_from_the_ledger_equal_those_written_live(database, history, acts):
    team = Team()
    admin = team.key("admin")
    play(admin, history)
    for pick, (method, suffix, body) in acts:
        if memories := admin.memories(status="all"):
            admin.call(
                method, f"/memories/{memories[pick % len(memories)]['id']}{suffix}", body, expect=(200, 201, 409)
            )

    def rows():
        found = Memory.objects.filter(realm_id=team.project.id).order_by("row").values()
        return [{name: value for name, value in row.items() if name != "row"} for row in found]

    with team.inside():
        live = rows()
        Memory.objects.filter(realm_id=team.project.id).update(text="damaged")
        projection.rebuild(team.project.id)
        assert rows() == live
    assert all(row["valid_to"] is None or row["valid_from"] <= row["valid_to"] for row in live)
