"""The pages of the project record."""

from tests.interfaces.dashboard.visitors import Visitor, text_of


def test_a_members_decision_waits_and_an_admins_replaces_and_retires(team, agent):
    member = Visitor(team, "member")
    admin = Visitor(team, "admin")

    assert "reason" in text_of(member.send("propose_ruling", text="Exports are XML.", expect=400).main)
    assert "Withdraw" in text_of(member.send("propose_ruling", text="Exports are XML.", reason="Habit.").table)
    admin.send("propose_ruling", text="Exports are CSV.", reason="Spreadsheets.")
    [old] = agent.all("/record/decisions")
    page = admin.send("propose_ruling", text="Exports are TSV.", reason="Commas.", replaces=old["id"])

    assert [link.text for link in page.select("td.main a")] == ["Exports are TSV."]
    assert admin.person.email in text_of(page.table)
    assert "Exports are CSV." in text_of(admin.open("record", status="superseded").table)
    admin.send("retire_ruling", agent.all("/record/decisions")[0]["id"], confirmed="yes")
    assert "Exports are TSV." in text_of(admin.open("record", status="expired").table)
    admin.send("retire_ruling", agent.store("Likes tea.")["id"], confirmed="yes", expect=404)


def test_editing_a_task_changes_only_what_was_changed_and_refuses_a_stale_form(team, agent):
    member = Visitor(team, "member")
    steps = ["One step\non two lines."]
    blocked = {"status": "blocked", "blocked_by": ["No data."], "completed": steps, "assignee": "coder"}
    agent.post("/record/tasks", {"id": "export", "goal": "Export.", **blocked})
    form = member.open("edit_task", id="export").select_one("main form")
    typed = {one["name"]: one.get("value", one.text) for one in form.select("input, textarea")}

    assert "Nothing was changed" in text_of(member.send("change_task", **typed, status="blocked"))
    member.send("change_task", **typed | {"assignee": "", "percent": "40"}, status="active")

    task = agent.get("/record/tasks/export")
    assert [task[name] for name in ("assignee", "percent", "blocked_by", "completed")] == [None, 40, [], steps]
    member.send("change_task", **typed, status="done", expect=409)
    member.send("change_task", **typed | {"percent": "101"}, status="active", expect=400)


def test_a_hand_off_enters_the_brief_which_says_when_its_rules_do_not_fit(team):
    admin = Visitor(team, "admin")
    assert "The brief is empty" in text_of(admin.open("record_brief"))

    page = admin.send("hand_off", remaining="Add the button.\r\n\r\nTest it.")
    admin.send("propose_ruling", type="rule", text="Never deploy on a Friday.")

    assert [step.text for step in page.select(".work-steps li")] == ["Add the button.", "Test it."]
    assert "Add the button." in admin.open("record_brief").pre.text
    assert admin.open("record_brief", max_tokens=1).select(".notice.error")
    admin.send("hand_off", expect=400)
