from importlib import import_module

import pytest
from django.db import connection
from django.utils import timezone

from keepwell.evaluation.models import Expectation
from keepwell.evaluation.suites import saved
from keepwell.lifecycle.erasure import retention
from tests.commands import keepwell
from tests.interfaces.dashboard.visitors import text_of
from tests.lifecycle.erasure.planting import done, erase, new_marker
from tests.lifecycle.erasure.searching import places, traces

TRIAL = {"query": "Which instrument?", "user_id": "u1", "include": "memories", "strategies": ["semantic", "lexical"]}


def hidden_in(form):
    fields = {}
    for hidden in form.select("[type=hidden]"):
        fields.setdefault(hidden["name"], []).append(hidden["value"])
    return fields


def filled(visitor, choices, **trial):
    """The dialog's fields, with `must` or `must_not` chosen for the results that hold these words."""
    outcome = visitor.send("run_playground", **TRIAL | trial)
    form = visitor.send("new_case", **hidden_in(outcome.select_one("#keeping"))).select_one("#case")
    rows = {text_of(row.label): row for row in form.select(".entry")}
    chosen = [
        next(row for text, row in rows.items() if word in text).select_one(f'[value^="{side}:"]')["value"]
        for word, side in choices.items()
    ]
    return hidden_in(form) | {"name": form.select_one("[name=name]")["value"], "chosen": chosen}


def failures(visitor):
    return [text_of(one) for one in visitor.send("run_saved_cases").select("#failures .main small")]


def test_a_saved_case_fails_until_recall_gives_what_it_expects_and_the_trend_shows_it(team, owner):
    agent = team.key()
    agent.store("Plays an instrument, the oboe.")
    wrong = agent.store("Sold an instrument.")

    owner.send("save_case", **filled(owner, {"oboe": "must", "Sold": "must_not"}), must="harp\r\n\r\n")

    assert failures(owner) == [
        'Step 1, search: "harp" did not come back.',
        'Step 1, search: "Sold an instrument." came back.',
    ]
    agent.delete(f"/memories/{wrong['id']}")
    agent.store("Learns an instrument, the harp.")
    assert failures(owner) == []
    page = owner.open("evaluations")
    assert [text_of(one) for one in page.select(".list .badge")] == ["100%", "0%"]
    assert [one["cy"] for one in page.select(".plot circle")] == ["100.0%", "0.0%"]

    remove = owner.open("saved_cases").select_one(".actions form")["action"]
    owner.client.post(remove, {"confirmed": "yes"})
    assert "No saved cases" in text_of(owner.open("saved_cases").main)
    assert "no longer kept" in text_of(
        owner.open("evaluation_run", page.select(".list a")[1]["href"].rpartition("/")[2]).main
    )


def test_the_download_runs_from_the_command_line_with_every_option_and_the_same_verdicts(team, owner, tmp_path):
    team.key().store('no: "Plays" #1\nan instrument.', user_id="007", metadata={"seat": "1"})
    options = {"user_id": "007", "limit": 3, "min_score": 0, "filters": '{"metadata.seat": "1"}', "all_runs": "on"}
    options |= dict.fromkeys(("as_of", "known_at", "asked_at"), "2999-01-01T00:00")
    context = {"mode": "context", "query": "null", "max_tokens": 500, "whole_profile": "on", "open_tasks": "on"}
    owner.send("save_case", **filled(owner, {"Plays": "must"}, **options))
    owner.send("save_case", **filled(owner, {"Plays": "must_not"}, **options, **context, conversation_id="chat"))
    listed = [text_of(one) for one in owner.open("saved_cases").select(".main small")]
    assert listed == ["Search: Which instrument?", "Context: null"]

    (file := tmp_path / "saved.yaml").write_bytes(owner.client.get(owner.url("download_cases")).getvalue())

    output = keepwell("eval", "run", file, "--workspace", team.workspace, "--branch", team.project.name, expect=1)
    [failure] = failures(owner)
    assert failure.startswith("Step 1, context:")
    assert f"Failed:\n  Saved cases: null\n    {failure}" in output
    assert "1/2" in output


def test_a_context_of_the_past_offers_a_memory_as_it_was(team, owner):
    agent = team.key()
    memory = agent.store("Plays an instrument, the oboe.")
    then = timezone.now().isoformat()
    agent.patch(f"/memories/{memory['id']}", {"text": "Plays an instrument, the harp."})

    owner.send("save_case", **filled(owner, {"oboe": "must"}, mode="context", min_score=0, known_at=then))

    assert failures(owner) == []


def test_erasure_reaches_the_results_that_a_case_quotes_and_then_the_case(team, admin, owner):
    of_run = new_marker()
    of_user = new_marker()
    workspace_id = team.project.workspace_id
    admin.store(f"Plays an instrument, the {of_run}.", user_id="u1", run_id="r1")
    done(admin, "PUT", "/documents/d", {"text": f"An instrument: {of_run} two.", "user_id": "u1", "run_id": "r1"})
    trial = {"query": f"Which instrument, {of_user}?", "all_runs": "on", "include": ["memories", "documents"]}
    owner.send("save_case", **filled(owner, {"Plays": "must_not", "two": "must_not"}, **trial))
    assert len(failures(owner)) == 2
    assert {"evaluation_expectation", "evaluation_failure"} <= places(traces(workspace_id, of_run))

    erase(admin, run_id="r1")

    assert traces(workspace_id, of_run) == set()
    assert "has been erased" in text_of(owner.open("saved_cases").main)
    assert "0 of 1 case passed" in text_of(owner.send("run_saved_cases").main)

    owner.send("save_case", **TRIAL, name=of_user, must=of_user)
    assert len(failures(owner)) == 2
    erase(admin, user_id="u1")
    assert traces(workspace_id, of_user) == set()
    assert len(owner.open("evaluations").select(".list tbody tr")) == 3
    assert "no saved case" in text_of(owner.send("run_saved_cases", expect=400).main)


@pytest.mark.parametrize("also_expected", ["", "oboe"])
def test_a_failing_case_does_not_pass_once_its_memory_is_purged(team, admin, owner, also_expected):
    admin.store("Plays an instrument, the oboe.")
    harp = admin.store("Learns an instrument, the harp.")
    owner.send("save_case", **filled(owner, {"harp": "must"}), must=also_expected)
    owner.send("save_case", **TRIAL, name="Passes", must="oboe")
    admin.delete(f"/memories/{harp['id']}")
    assert "1 of 2 cases passed" in text_of(owner.send("run_saved_cases").main)

    admin.patch("/settings", {"restore_days": 0})
    team.project.refresh_from_db()
    with team.inside():
        retention.apply(team.project)

    page = text_of(owner.send("run_saved_cases").main)
    assert "1 of 2 cases passed" in page
    assert "removed for good" in page
    assert "harp" not in page
    assert "Which instrument?" in text_of(owner.open("download_cases", expect=409).main)


@pytest.mark.parametrize("migrated_from_before", [False, True])
@pytest.mark.parametrize("path", ["/documents/d", "/conversations/c"])
def test_deleting_a_document_or_a_conversation_reaches_the_cases_that_quote_it(
    team, admin, owner, path, migrated_from_before
):
    marker = new_marker()
    text = f"An instrument: {marker}."
    if path == "/documents/d":
        done(admin, "PUT", path, {"text": text, "user_id": "u1"})
    else:
        admin.say(text, conversation_id="c", infer=False)
    owner.send("save_case", **filled(owner, {marker: "must_not"}, include=["messages", "documents"]))
    assert len(failures(owner)) == 1
    if migrated_from_before:
        migration = import_module("keepwell.evaluation.migrations.0003_find_what_cases_quote")
        with team.inside(), connection.cursor() as cursor:
            Expectation.objects.filter(realm_id=team.project.id).update(message=None, version=None)
            cursor.execute(migration.MESSAGES)
            cursor.execute(migration.DOCUMENTS)

    admin.delete(path, user_id="u1")

    assert not {"evaluation_expectation", "evaluation_failure"} & places(traces(team.project.workspace_id, marker))
    assert "0 of 1 case passed" in text_of(owner.send("run_saved_cases").main)


def test_a_case_that_cannot_be_saved_says_why(team, owner, monkeypatch):
    def refusal(status, **fields):
        return text_of(owner.send("save_case", **TRIAL | {"name": "One"} | fields, expect=status).main)

    agent = team.key()
    memory = agent.store("Plays an instrument.")
    fields = filled(owner, {"Plays": "must"})
    agent.patch(f"/memories/{memory['id']}", {"text": "Plays no instrument."})

    assert "changed or gone" in refusal(409, **fields)
    assert "Choose a result" in refusal(400, must=" \n")
    assert "needs a user" in refusal(400, must="oboe", user_id="")
    assert "the limit is 200" in refusal(413, must="oboe\n" * 201)
    owner.send("save_case", **TRIAL, name="One", must="oboe")
    assert "has this name" in refusal(409, must="oboe")
    monkeypatch.setattr(saved, "MAX_CASES", 1)
    assert "at most" in refusal(409, name="Two", must="oboe")
