"""A project's settings, retention, LLM and maintenance in the dashboard."""

import pytest

from keepwell.workspaces.projects.settings import Settings
from tests.interfaces.dashboard.visitors import Visitor, text_of

# No messages are sent in these tests, so nothing calls it.
OWN = {"source": "project", "url": "https://llm.invalid/v1", "model": "small"}


def shown(owner):
    return {field["name"]: field["value"] for field in owner.open("settings").select("input[type=number]")}


def test_the_form_has_every_setting_and_saves_only_what_changed(owner, admin):
    admin.patch("/settings", {"consolidate_after_seconds": 2_592_000, "stale_after_days": 0.125})
    fields = shown(owner)
    assert {*fields, "retention"} == set(Settings.model_fields)
    assert "Nothing was changed" in text_of(owner.send("save_settings", **fields))

    owner.send("save_settings", **fields | {"stale_after_days": "", "restore_days": "60"})

    assert admin.all("/audit", event="settings.changed")[0]["details"] == {"stale_after_days": None, "restore_days": 60}


def test_keeping_something_for_less_time_asks_first(owner, admin):
    fields = shown(owner) | {"transcript_days": "0"}

    assert "Messages: 0 days" in text_of(owner.send("save_settings", **fields))
    assert admin.get("/settings")["transcript_days"] is None
    owner.send("save_settings", **fields, confirmed="yes")
    assert shown(owner)["transcript_days"] == "0"


@pytest.mark.parametrize("value", ["", "-1", "nan", "1e99", "soon"])
def test_a_period_that_cannot_be_is_refused_by_name(owner, value):
    assert "restore_days" in text_of(owner.send("save_settings", restore_days=value, recall_log_days=7, expect=400))


def test_rules_of_retention_are_added_and_removed_one_by_one(owner, admin):
    owner.send("add_retention_rule", days="7.5", scope="run", confirmed="yes")
    owner.send("add_retention_rule", days="90", confirmed="yes")
    owner.send("add_retention_rule", days="90", confirmed="yes", expect=409)
    owner.send("add_retention_rule", days="0", confirmed="yes", expect=400)
    first = {field["name"]: field["value"] for field in owner.open("retention").tbody.tr.select("input")}

    owner.send("remove_retention_rule", **first)

    assert admin.get("/settings")["retention"] == [{"days": 90, "namespace": None, "kind": None, "scope": None}]
    owner.send("remove_retention_rule", **first, expect=404)


def test_an_llms_key_is_never_shown_and_stays_until_it_is_removed(owner, admin):
    def saved(**fields):
        owner.send("save_llm", **fields)
        assert "sk-private" not in str(owner.open("llm_settings"))
        return tuple(map(admin.get("/llm").get, ("source", "has_api_key")))

    assert "sk-private" not in str(owner.send("save_llm", **OWN, api_key="sk-private key", expect=400))
    assert saved(**OWN, api_key="sk-private") == ("project", True)
    assert saved(source="none") == ("none", True)
    assert saved(**OWN, instructions="Skip health.") == ("project", True)
    assert saved(**OWN, remove_key="on") == ("project", False)
    assert saved(**OWN | {"source": "server"}) == ("none", False)
    owner.send("save_llm", source="project", expect=400)


def test_an_admin_reindexes_and_is_not_offered_what_is_the_owners(team, owner, agent):
    agent.store("Takes tea.")
    admin = Visitor(team, "admin")

    assert "succeeded" in text_of(admin.send("reindex_project", confirmed="yes").main)
    assert ["embedder" in text_of(one.open("maintenance")) for one in (admin, owner)] == [False, True]
    assert "offers only" in text_of(owner.send("move_embedder", model="other", confirmed="yes", expect=403))
