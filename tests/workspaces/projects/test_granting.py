"""Keys that make, rotate and revoke other keys."""

from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core import limits
from keepwell.core.actor import Role
from keepwell.core.errors import Forbidden
from keepwell.core.scope import Scope
from keepwell.operations import tasks
from keepwell.operations.models import StoredReply
from keepwell.workspaces.projects import granting, short_lived
from keepwell.workspaces.projects.models import Key
from tests.callers import Caller, Team, in_parallel

ANA = {"user_id": "ana"}


def minted(backend, **fields):
    return Caller(backend.post("/keys/short-lived", ANA | fields, expect=201)["secret"])


def refusal(caller):
    return caller.get("/whoami", expect=401)["code"]


def expire(key_id, ago=timedelta(seconds=1)):
    Key.objects.filter(id=key_id).update(expires_at=timezone.now() - ago)


def test_a_secret_is_shown_once_and_stored_nowhere_in_the_clear(team, admin):
    made, again = (admin.post("/keys", {"name": "ci", **ANA}, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert made == again
    secret = made.pop("secret")

    assert admin.all("/keys", **ANA) == [made] == [admin.get(f"/keys/{made['id']}")]
    assert Caller(secret).post("/memories", {"text": "Works."})["user_id"] == "ana"
    with team.inside():
        [stored] = StoredReply.objects.filter(project_id=team.project.id)
        assert secret.encode() not in bytes(stored.body)


def test_revoking_is_audited_once_under_the_name_of_whoever_did_it(admin):
    made = admin.post("/keys")

    assert [admin.delete(f"/keys/{made['id']}")["status"] for _ in range(2)] == ["revoked"] * 2

    assert refusal(Caller(made["secret"])) == "revoked_key"
    events = [(one["event"], one["key_id"]) for one in admin.all("/audit") if one["subject_id"] == made["id"]]
    assert events == [("key.revoked", made["created_by_key_id"]), ("key.created", str(admin.actor.key_id))]


def test_both_keys_work_until_the_overlap_ends(team, admin):
    old = team.key("agent", namespaces=["notes"], expires_at="2999-01-01", **ANA)
    old_id = old.actor.key_id
    before = old.get("/whoami")
    child = minted(old)

    new = Caller(admin.post(f"/keys/{old_id}/rotate", {"overlap_seconds": 60})["secret"])

    assert new.get("/whoami") == before | {"key_id": admin.get(f"/keys/{old_id}")["replaced_by"]}
    end = old.get("/whoami")["expires_at"]
    assert timedelta(0) < datetime.fromisoformat(end) - timezone.now() <= timedelta(seconds=60)
    assert child.get("/whoami")["expires_at"] == minted(old).get("/whoami")["expires_at"] == end
    expire(old_id)
    assert (refusal(old), refusal(child)) == ("expired_key", "expired_key")
    admin.post(f"/keys/{new.actor.key_id}/rotate", {"overlap_seconds": 0})
    assert refusal(new) == "expired_key"


def test_rotating_lengthens_no_life_and_revives_no_key(team, admin):
    soon = team.key("admin", expires_at=(timezone.now() + timedelta(minutes=5)).isoformat())
    end = soon.get("/whoami")["expires_at"]
    revoked = admin.delete(f"/keys/{team.key().actor.key_id}")

    assert soon.post(f"/keys/{soon.actor.key_id}/rotate")["expires_at"] == soon.get("/whoami")["expires_at"] == end
    assert admin.post(f"/keys/{revoked['id']}/rotate", expect=409)["code"] == "key_ended"
    assert admin.post(f"/keys/{minted(admin).actor.key_id}/rotate", expect=409)["code"] == "not_rotatable"


def test_parallel_rotations_give_one_successor(admin, agent):
    path = f"/keys/{agent.actor.key_id}/rotate"

    replies = in_parallel(lambda _: admin.request("POST", path).status_code, range(4))

    assert sorted(replies) == [201, 409, 409, 409]


def test_a_short_lived_key_is_for_one_user_and_an_hour_and_dies_with_its_parent(admin, agent):
    other = agent.store("Of another.")
    audited = admin.all("/audit")
    listed = len(admin.all("/keys"))
    child = minted(agent)

    left = datetime.fromisoformat(child.get("/whoami")["expires_at"]) - timezone.now()
    assert timedelta(minutes=59) < left <= timedelta(hours=1)
    child.get(f"/memories/{other['id']}", expect=404)
    assert child.post("/keys/short-lived", ANA, expect=403)["code"] == "cannot_mint"
    assert (admin.all("/audit"), len(admin.all("/keys"))) == (audited, listed)
    assert len(admin.all("/keys", short_lived="true", status="active")) == 1

    admin.delete(f"/keys/{agent.actor.key_id}")

    assert refusal(child) == "revoked_key"
    assert admin.all("/keys", short_lived="true", status="active") == []
    assert [one["status"] for one in admin.all("/keys", short_lived="true", status="revoked")] == ["revoked"]


def test_undoing_a_key_reaches_what_it_wrote_through_short_lived_ones(team, admin, agent):
    child = minted(agent)
    kept = minted(team.key()).store("Plays go.", **ANA)
    child.store("Plays chess.", **ANA)
    child.say("Hello.", infer=False, **ANA)

    assert admin.post("/undos", {"key_id": str(agent.actor.key_id)}, wait=30)["status"] == "succeeded"

    assert [one["id"] for one in admin.memories(**ANA)] == [kept["id"]]
    assert admin.search("Hello", include=["messages"], rerank=False, **ANA) == []


def test_a_backend_signs_its_user_out(agent):
    child = minted(agent)

    agent.delete(f"/keys/short-lived/{child.actor.key_id}")

    assert refusal(child) == "revoked_key"


def test_tidying_keeps_only_who_minted_the_keys_that_were_used(admin, agent):
    used = minted(agent)
    recent = minted(agent)
    unused = agent.post("/keys/short-lived", ANA)["id"]
    memory = used.store("Plays chess.", **ANA)
    used_id = used.actor.key_id
    expire(recent.actor.key_id)
    for key_id in (used_id, unused):
        expire(key_id, ago=timedelta(days=2))

    tasks.tidy_keys()

    assert (refusal(used), refusal(recent)) == ("invalid_key", "expired_key")
    admin.get(f"/keys/{unused}", expect=404)
    [entry] = admin.all(f"/memories/{memory['id']}/history")
    kept = admin.get(f"/keys/{entry['actor']['key_id']}")
    assert (kept["created_by_key_id"], kept["user_id"], kept["status"]) == (str(agent.actor.key_id), None, "expired")
    assert len(admin.all("/keys", short_lived="true")) == 1


def test_erasing_a_user_ends_their_keys_and_the_replies_that_held_them(admin, agent):
    once = {"headers": {"Idempotency-Key": "k"}}
    child = Caller(agent.post("/keys/short-lived", ANA, **once)["secret"])

    assert admin.post("/erasures", ANA, wait=30)["result"]["counts"]["keys"] == 1

    assert refusal(child) == "invalid_key"
    assert agent.post("/keys/short-lived", ANA, expect=409, **once)["code"] == "reply_erased"


def test_only_keys_that_work_count_towards_the_caps(admin, monkeypatch):
    monkeypatch.setattr(limits, "KEYS", 2)
    monkeypatch.setattr(limits, "SHORT_LIVED_KEYS", 1)
    child = minted(admin)
    made = admin.post("/keys")

    for path in ("/keys", "/keys/short-lived"):
        assert admin.post(path, ANA, expect=409)["code"] == "too_many_keys"
    admin.post(f"/keys/{made['id']}/rotate", expect=409)
    successor = admin.post(f"/keys/{made['id']}/rotate", {"overlap_seconds": 0})
    admin.delete(f"/keys/{successor['id']}")
    expire(child.actor.key_id)
    for path in ("/keys", "/keys/short-lived"):
        admin.post(path, ANA, expect=201)


def test_a_model_mints_nothing_whatever_its_key(team):
    model = team.key("owner").actor.as_model(Scope("ana"))

    with pytest.raises(Forbidden, match="model"):
        short_lived.mint(model, short_lived.NewShortLivedKey(**ANA))
    with pytest.raises(Forbidden):
        granting.create(model, granting.Grant(role="reader"))


def within(key, limit):
    never = datetime.max.replace(tzinfo=UTC)
    everywhere = limit.role == "owner" and not (limit.bound.ids or limit.namespaces)
    return (
        Role(key.role).rank <= Role(limit.role).rank
        and limit.bound.ids.items() <= key.bound.ids.items()
        and (not limit.namespaces or set() < set(key.namespaces) <= set(limit.namespaces))
        and (key.ends_at or never) <= (limit.ends_at or never)
        and (everywhere or key.project_id == limit.project_id)
    )


def maybe(*values):
    return st.sampled_from([None, None, *values])


GRANTS = st.fixed_dictionaries(
    {
        "role": st.sampled_from(["admin", "owner", "admin", "agent", "reader"]),
        "user_id": maybe("ana", "bo"),
        "agent_id": maybe("planner"),
        "namespaces": maybe(["a"], ["b"], ["a", "b"]),
        "expires_at": maybe("2998-01-01", "2999-01-01"),
    }
)
ACTS = st.sampled_from(["create", "create", "elsewhere", "mint", "rotate", "revoke"])
STEPS = st.tuples(ACTS, st.integers(0, 30), st.integers(0, 30), GRANTS)


@settings(max_examples=12)
@given(seeds=st.lists(GRANTS, min_size=3, max_size=3), steps=st.lists(STEPS, min_size=10, max_size=10))
def test_no_chain_of_keys_makes_sees_or_ends_one_that_has_more(database, seeds, steps):
    def named(grant, *names):
        return {name: value for name, value in grant.items() if value and (not names or name in names)}

    teams = [Team(), Team()]
    callers = [teams[place // 2].key(**named(seed)) for place, seed in enumerate(seeds)]
    ids = [caller.actor.key_id for caller in callers]
    for act, who, whom, grant in steps:
        caller = callers[who % len(ids)]
        own = Key.objects.get(id=ids[who % len(ids)])
        target = Key.objects.get(id=ids[whom % len(ids)])
        manages = own.status == "active" and own.role in ("admin", "owner")
        seen = caller.request("GET", f"/keys/{target.id}").status_code == 200
        assert seen == (manages and within(target, own))
        if manages:
            listed = Key.objects.filter(id__in=[one["id"] for one in caller.all("/keys")])
            assert own in listed
            assert all(within(key, own) for key in listed)

        reply = caller.request(
            *{
                "create": ("POST", "/keys", named(grant)),
                "elsewhere": ("POST", "/keys", named(grant) | {"project_id": str(target.project_id)}),
                "mint": ("POST", "/keys/short-lived", ANA | named(grant, "user_id", "agent_id", "namespaces")),
                "rotate": ("POST", f"/keys/{target.id}/rotate"),
                "revoke": ("DELETE", f"/keys/{target.id}"),
            }[act]
        )

        assert reply.status_code in (200, 201, 401, 403, 404, 409)
        if reply.status_code < 300:
            assert own.status == "active"
            assert not own.short_lived
            assert within(Key.objects.get(id=reply.json()["id"]), own)
            assert seen or act not in ("rotate", "revoke")
        if reply.status_code == 201:
            callers.append(Caller(reply.json()["secret"]))
            ids.append(reply.json()["id"])
