"""A form that was opened before another admin's change does not take that change back."""

from uuid import uuid4

from keepwell.workspaces.accounts.models import Membership
from tests.interfaces.dashboard.visitors import Visitor, fields_of, text_of


def opened(visitor, page, action, *parts):
    """The fields of a page's form, as a browser would send them."""
    shown = visitor.open(page, *parts)
    return fields_of(shown.select_one(f'form[action="{visitor.url(action, *parts)}"]'))


def test_settings_save_only_what_was_typed(owner, admin):
    tab = opened(owner, "settings", "save_settings")
    admin.patch("/settings", {"restore_days": 90, "transcript_days": 10})

    owner.send("save_settings", **tab | {"stale_after_days": "5"}, confirmed="yes")
    refusal = owner.send("save_settings", **tab | {"restore_days": "45"}, confirmed="yes", expect=409)

    assert "since you opened" in text_of(refusal.main)
    assert admin.get("/settings").items() >= {"restore_days": 90, "transcript_days": 10, "stale_after_days": 5}.items()


def test_the_llm_is_not_turned_on_again(owner, admin):
    tab = opened(owner, "llm_settings", "save_llm") | {"source": "server", "instructions": "Skip\r\nhealth."}
    admin.put("/llm", {"enabled": False})

    owner.send("save_llm", **tab, expect=409)

    assert not admin.get("/llm")["enabled"]
    for instructions in ("Skip\r\nhealth.", "Skip money."):
        fresh = opened(owner, "llm_settings", "save_llm")
        owner.send("save_llm", **fresh | {"source": "none", "instructions": instructions})
    assert admin.get("/llm")["instructions"] == "Skip money."


def test_a_webhook_keeps_its_new_address_and_events(owner, admin):
    made = admin.post("/webhooks", {"url": "https://old.example/", "events": ["memory.deleted", "memory.created"]})
    tab = opened(owner, "edit_webhook", "change_webhook", made["id"])
    theirs = {"url": "https://new.example/", "events": ["memory.deleted"]}
    admin.patch(f"/webhooks/{made['id']}", theirs)

    owner.send("change_webhook", made["id"], **tab | {"name": "CRM"})
    owner.send("change_webhook", made["id"], **tab | {"url": "https://other.example/"}, expect=409)

    assert admin.get(f"/webhooks/{made['id']}").items() >= (theirs | {"name": "CRM"}).items()


def test_a_demoted_admin_stays_demoted(own_workspace):
    owner = Visitor(own_workspace)
    person = Visitor(own_workspace, "admin").person
    tab = fields_of(owner.open("members").select_one(f'form[action="{owner.url("change_role", person.id)}"]'))
    own_workspace.key("owner").patch(f"/members/{person.id}", {"role": "viewer"})

    owner.send("change_role", person.id, **tab)
    owner.send("change_role", person.id, **tab | {"role": "member"}, expect=409)

    assert Membership.objects.get(person=person).role == "viewer"


def test_a_project_keeps_its_new_name(team, owner):
    other = team.key("owner").post("/projects", {"name": uuid4().hex})
    tab = opened(owner, "project_name", "rename_project", other["id"])
    renamed = team.key("owner").patch(f"/projects/{other['id']}", {"name": uuid4().hex})

    owner.send("rename_project", other["id"], **tab)

    assert team.key("owner").get(f"/projects/{other['id']}")["name"] == renamed["name"]


def test_the_spending_cap_stays(shop, subscription):
    owner = Visitor(shop.team)
    shop.owner.put("/usage/cap", {"amount": "10.10"})
    tab = opened(owner, "billing", "cap_spending")
    shop.owner.put("/usage/cap", {"amount": 5})

    owner.send("cap_spending", **tab)
    owner.send("cap_spending", **tab | {"amount": ""}, expect=409)

    assert shop.owner.get("/usage")["spending_cap"] == 5
