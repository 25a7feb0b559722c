from keepwell.workspaces.accounts import members
from keepwell.workspaces.accounts.models import Membership
from keepwell.writing.work import record
from keepwell.writing.work.requests import NewStandingRule
from tests.interfaces.dashboard.access import Row
from tests.interfaces.dashboard.visitors import HOSTILE

TASK = {"id": "export"}
ROWS = [
    Row("record", "viewer"),
    Row("record_brief", "viewer", sent={"user_id": HOSTILE}),
    Row("new_ruling", "member", sent=lambda ids: {"replaces": ids["signed"]}),
    Row("propose_ruling", "member", sent={"text": "Exports are CSV.", "reason": HOSTILE}),
    Row("withdraw_ruling", "member", sent=lambda ids: {"id": _own_proposal(ids["team"])}, asks=True),
    Row("retire_ruling", "admin", ("signed",), asks=True),
    Row("tasks", "viewer"),
    Row("task", "viewer", sent=TASK),
    Row("new_task", "member"),
    Row("add_task", "member", sent={"goal": HOSTILE}),
    Row("edit_task", "member", sent=TASK),
    Row("change_task", "member", sent=TASK | {"version": 1, "goal": "Export.", "status": "active"}),
    Row("delete_task", "admin", sent=TASK, asks=True),
    Row("record_handoffs", "viewer"),
    Row("new_handoff", "member"),
    Row("hand_off", "member", sent={"summary": HOSTILE}),
    Row("delete_handoff", "admin", ("handoff",), asks=True),
]


def furnish(team):
    return _hand_off(team, HOSTILE, TASK["id"])


def grow(team, _ids):
    _hand_off(team, "More.", "import")
    team.key().patch("/record/tasks/export", {"percent": 10, "reason": HOSTILE})


def _hand_off(team, text, task_id):
    admin = team.key("admin", name=text)
    steps = {"completed": [text]}
    task = {"id": task_id, "goal": text, "assignee": text, "next_step": text, "data": {text: text}, **steps}
    more = {"tasks": [task], "decisions": [{"text": text, "reason": text}], "remaining": [text], **steps}
    handed = admin.post("/record/handoffs", {"agent_id": text, "summary": text, **more})
    team.key().post("/record/rules", {"text": text})
    return {"handoff": handed["id"], "signed": handed["proposals"][0]["id"], "team": team}


def _own_proposal(team):
    """Of the member who was made last, since only its proposer can withdraw it."""
    member = Membership.objects.filter(workspace=team.project.workspace_id, role="member").latest("created_at")
    with team.inside():
        return record.propose(members.actor_for(member, team.project), "rule", NewStandingRule(text="Be brief.")).id
