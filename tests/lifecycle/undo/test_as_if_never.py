"""Undoing a source leaves what there would be had it never written."""

import random
from uuid import UUID

import pytest

from keepwell.store.actions import correcting, creating, deleting
from keepwell.store.actions.proposals import Correction, NewMemory
from keepwell.store.memories import chain
from tests.lifecycle.undo.asking import undo

DAYS = [f"2025-01-{day:02}" for day in range(1, 10)]


def answers(admin, user):
    def seen(*fields, **clock):
        return sorted([str(one[name]) for name in fields] for one in admin.memories(user_id=user, **clock))

    now = seen("key", "text", "origin", "expires_at")
    return now, [seen("key", "text", as_of=f"{day}T12:00:00Z") for day in DAYS[::2]]


def saying(rng, user):
    key = rng.choice(["home", "home", "home", "job", None])
    fields = {"text": f"It is {rng.choice('ABC')}.", "key": key, "origin": rng.choice(["user", "user", "model"])}
    return NewMemory(user_id=user, timestamp=rng.choice(DAYS), **fields)


def meddle(rng, bad, admin):
    memories = admin.memories(user_id="mixed")
    if not memories or rng.random() < 0.6:
        creating.remember(bad, [saying(rng, "mixed")])
        return
    memory = rng.choice(sorted(memories, key=lambda one: (one["created_at"], one["valid_from"])))
    memory_id = UUID(memory["id"])
    match rng.choice(["delete", "reword", "expire", "supersede"]):
        case "delete":
            deleting.delete(bad, [memory_id])
        case "reword":
            correcting.correct(bad, [(memory_id, Correction(text=f"It is {rng.choice('ABX')}."))])
        case "expire":
            correcting.correct(bad, [(memory_id, Correction(expires_at="2025-02-01"))])
        case "supersede" if memory["text"] != "It is Z.":
            creating.supersede(bad, memory_id, Correction(text="It is Z.", timestamp=rng.choice(DAYS)))


@pytest.mark.parametrize("seed", [0, 29, 36, 45])
def test_undoing_interleaved_sources_leaves_what_the_good_one_alone_would(team, admin, seed):
    rng = random.Random(seed)
    good = team.key().actor
    bad = [team.key().actor, team.key().actor]
    with team.inside():
        for _ in range(14):
            if rng.random() < 0.5:
                said = saying(rng, "mixed")
                creating.remember(good, [said, said.model_copy(update={"user_id": "clean"})])
            else:
                meddle(rng, rng.choice(bad), admin)

    for source in bad:
        last = undo(admin, key_id=str(source.key_id))

    clean = answers(admin, "clean")
    assert answers(admin, "mixed") == clean
    undo(admin, operation_id=undo(admin, operation_id=last["id"])["id"])
    assert answers(admin, "mixed") == clean
    with team.inside():
        assert chain.verify(team.project.id).broken is None
