import pytest

from tests.interfaces.dashboard.visitors import Visitor, fields_of, text_of

HOLD = {"name": "health", "match": {"namespace": ["health"]}, "effect": "hold"}
FADE = {"name": "fade", "match": {}, "default_expiry_days": 90}


def press(visitor, page, step, expect=200, **typed):
    return visitor.send("edit_rules", **fields_of(page.find(id="steps")) | typed, step=step, expect=expect)


def save(visitor, page, form="saving", **options):
    return visitor.send("save_rules", **fields_of(page.find(id=form)), **options)


def test_rules_are_added_moved_and_removed_and_count_only_once_saved(owner, admin):
    admin.put("/policy", {"rules": [HOLD, FADE]})
    page = press(owner, owner.open("policy"), "open 2")
    typed = {"name": "sure", "namespace": " a \r\n\r\nb", "role": ["agent", "admin"], "min_confidence": "0.5"}
    page = press(owner, press(owner, press(owner, page, "apply 2", **typed), "up 2"), "remove 0")
    assert admin.get("/policy")["version"] == 1

    assert "saved as version 2" in text_of(save(owner, page))

    added = {"name": "sure", "match": {"namespace": ["a", "b"], "role": ["agent", "admin"]}, "min_confidence": 0.5}
    assert admin.get("/policy")["rules"] == [added, FADE]


def test_opening_a_rule_and_closing_it_changes_nothing(owner, admin):
    match = {"namespace": [" odd", "two\nlines"], "kind": ["episodic"], "scope": ["run"], "origin": ["model"]}
    terms = {"min_confidence": 0, "default_expiry_days": 0.5, "retention_days": 36_500, "personal_data": "redact"}
    admin.put("/policy", {"rules": [{"name": "all", "match": match, "effect": "allow", **terms}]})

    page = press(owner, press(owner, owner.open("policy"), "open 0"), "apply 0")

    assert page.find(id="saving") is None


@pytest.mark.parametrize(
    ("step", "typed", "problem"),
    [
        ("apply 1", {"name": "idle"}, "Say what the rule does"),
        ("apply 1", {"name": "health", "effect": "allow"}, "two rules are named 'health'"),
        ("apply 1", {"name": "x", "min_confidence": "2"}, "min_confidence"),
        ("apply 1", {"name": "x", "retention_days": "nan"}, "retention_days"),
        ("apply 1", {"name": "x", "effect": "hold", "role": "king"}, "match.role"),
        ("up 0", {}, "no rule at that place"),
        ("remove 1", {}, "no rule at that place"),
        ("open 0", {"draft": "{"}, "not valid JSON"),
    ],
)
def test_a_wrong_step_says_why(owner, admin, step, typed, problem):
    admin.put("/policy", {"rules": [HOLD]})

    assert problem in text_of(press(owner, owner.open("policy"), step, expect=400, **typed))


def test_a_trial_shows_the_edited_rules_beside_the_saved_ones(owner, admin):
    admin.put("/policy", {"rules": [HOLD]})
    page = owner.open("policy")
    edited = press(owner, page, "remove 0")
    draft = {one["name"]: one["value"] for one in edited.select("[form=trial]")}

    tried = owner.send("try_rules", **fields_of(page.find(id="trial")) | draft | {"namespace": "health"})

    assert [text_of(one) for one in tried.select(".side .row")] == [
        "With your changes allow",
        "With the saved rules hold",
    ]
    assert admin.memories(status="all") == []


def test_the_second_of_two_editors_sees_the_firsts_change_and_keeps_their_own(owner, team, admin):
    admin.put("/policy", {"rules": [HOLD, FADE]})
    other = Visitor(team, "admin")
    mine = press(owner, owner.open("policy"), "remove 0")
    save(other, press(other, other.open("policy"), "remove 1"))

    refused = save(owner, mine)

    assert f"{other.person.email} saved version 2 while you were editing" in text_of(refused)
    assert "fade removed" in text_of(refused.select_one(".perilous"))
    assert admin.get("/policy")["rules"] == [HOLD]
    save(owner, refused, "replacing")
    assert admin.get("/policy")["rules"] == [FADE]


def test_versions_are_compared_and_rolled_back_unless_there_is_a_newer_one(owner, admin):
    last = {"name": "last", "match": {}, "effect": "allow"}
    admin.put("/policy", {"rules": [HOLD, FADE, last]})
    admin.put("/policy", {"rules": [last | {"name": "new"}, FADE, HOLD | {"effect": "refuse"}]})

    compared = owner.open("policy_comparison", before=1, after=2)

    assert [one.text for one in compared.select(".rules .badge")] == ["added", "moved", "changed", "removed"]
    rollback = fields_of(owner.open("policy_versions").table.form)
    owner.send("roll_back_rules", **rollback, confirmed="yes")
    assert admin.get("/policy")["rules"] == [HOLD, FADE, last]
    owner.send("roll_back_rules", **rollback | {"to": 2}, confirmed="yes", expect=409)
    owner.open("policy_comparison", after=9, expect=404)


def test_admins_read_the_workspaces_rules_and_owners_change_them(own_workspace):
    owner = Visitor(own_workspace)
    admin = Visitor(own_workspace, "admin")
    page = press(owner, owner.open("policy", tier="workspace"), "apply 0", name="all", effect="refuse")

    save(admin, page, expect=403)
    save(owner, page)

    read = admin.open("policy", tier="workspace").find(id="editor")
    assert "For every write: refuse." in text_of(read)
    assert read.button is None
    own_workspace.key().store("Takes tea.", expect=403)
    assert "workspace@1:all" in text_of(admin.open("policy_decisions", effect="refuse").table)
