from datetime import timedelta

from django.utils import timezone

from keepwell.store.memories.models import Head
from tests.interfaces.dashboard.visitors import Visitor, text_of


def test_the_log_names_who_acted_and_is_filtered_by_event_actor_and_day(own_workspace):
    owner = Visitor(own_workspace)
    admin = own_workspace.key("admin", name="deploy")
    admin.put("/policy", {"rules": [{"name": "all", "effect": "hold"}]})
    today = timezone.now().date()

    def events(**query):
        return [text_of(cell).split()[0] for cell in owner.open("audit", **query).select("td.main")]

    assert "Key deploy" in text_of(owner.open("audit").tbody.tr)
    assert events(since=today - timedelta(days=1), until=today) == ["policy.changed", "key.created"]
    assert events(event="Key") == ["key.created"]
    assert events(key_id=admin.actor.key_id) == ["policy.changed"]
    assert events(until=today - timedelta(days=2)) == events(since=today + timedelta(days=2)) == []
    owner.open("audit", since="soon", expect=400)


def test_details_are_in_words(owner, admin):
    admin.post("/feedback/reset", {"user_id": "u1", "agent_id": "bot"}, expect=200)
    admin.patch("/settings", {"retention": [{"days": 30, "kind": "episodic"}]})

    reset, changed = (text_of(owner.open("audit", event=name).tbody.small) for name in ("feedback", "settings"))

    assert set(reset.split(" · ")) == {"named: agent, user", "count: 0"}
    assert changed == "retention: (days: 30; kind: episodic)"


def test_the_check_tells_an_intact_ledger_from_one_that_lost_an_entry(owner, team, agent, admin):
    agent.store("Takes tea.")

    intact = text_of(owner.send("check_ledger").select_one(".side"))
    with team.inside():
        Head.objects.filter(realm_id=team.project.id).update(number=2)
    broken = text_of(owner.send("check_ledger").select_one(".side"))
    with team.inside():
        Head.objects.filter(realm_id=team.project.id).update(number=1)

    assert "intact 1 entry is in order" in intact
    assert admin.get("/ledger/verify")["project"]["link"] in intact
    assert "broken Entry 2 is missing." in broken
