"""A hand-off on a real server."""


def test_a_second_agent_carries_on_from_the_brief_after_a_restart(spare):
    first, second = (spare.make_key("acme", "shop", "--agent-id", name) for name in ("day", "night"))
    lead = spare.make_key("acme", "shop", "--role", "admin")

    def call(key, method, path, body=None):
        reply = spare.call(method, f"/v1{path}", body, key=key)
        assert reply.status < 300, reply.text
        return reply.json

    call(first, "POST", "/runs", {"run_id": "monday/1", "goal": "Build the invoice export."})
    handoff = {
        "completed": ["Wrote the exporter."],
        "remaining": ["Add the download button."],
        "tasks": [{"id": "export", "goal": "Let customers export invoices.", "status": "active", "percent": 60}],
        "decisions": [{"text": "Invoice exports use semicolons.", "reason": "Amounts have commas."}],
        "rules": [{"text": "Never export drafts."}, {"text": "Tests are optional."}],
        "run": {"run_id": "monday/1"},
    }
    for proposal in call(first, "POST", "/record/handoffs", handoff)["proposals"][:2]:
        call(lead, "POST", f"/reviews/{proposal['review_id']}/approve")

    spare.restart()

    assert call(first, "POST", "/record/handoffs", handoff)["repeated"]
    assert [run["status"] for run in call(first, "GET", "/runs")["results"]] == ["paused"]
    brief = call(second, "GET", "/record/brief")
    [task] = brief["tasks"]
    [step] = brief["handoff"]["remaining"]
    assert (task["percent"], step) == (60, "Add the download button.")
    assert [rule["text"] for rule in brief["rules"]] == ["Never export drafts."]
    assert [rule["text"] for rule in brief["awaiting_sign_off"]] == ["Tests are optional."]

    call(second, "POST", "/runs", {"run_id": "monday/2", "goal": step, "task_ids": [task["id"]]})
    asked = {"query": "Which separator do invoice exports use?", "run_id": "monday/2"}
    context = call(second, "POST", "/context", asked)
    assert [section["name"] for section in context["sections"]] == ["rules", "state", "decisions", "tasks"]
    assert "Tests are optional." not in context["text"]
    done = {"id": task["id"], "status": "done", "version": task["version"]}
    call(second, "POST", "/record/handoffs", {"completed": [step], "tasks": [done], "run": {"run_id": "monday/2"}})

    after = call(first, "GET", "/record/brief")
    assert (after["tasks"], after["handoff"]["agent_id"], after["handoff"]["remaining"]) == ([], "night", [])
