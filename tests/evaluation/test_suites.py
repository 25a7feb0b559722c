"""`keepwell eval run` and `keepwell eval compare`."""

import json
import os
import re
import subprocess
from xml.etree import ElementTree

import pytest

from keepwell.core import storage
from keepwell.core.sql import sql
from keepwell.evaluation.suites import history
from keepwell.workspaces.tenants.models import Workspace
from tests.commands import keepwell
from tests.lifecycle.erasure.planting import done, erase, new_marker
from tests.lifecycle.erasure.searching import traces
from tests.live import KEEPWELL
from tests.manual.pages import example

# Each case's name is its status, and then a part of its first cause.
VERDICTS = """
cases:
  - {name: 'failed "coffee" did not come back', steps: [&tea {remember: Takes tea.}, {stored: , must: coffee}]}
  - {name: 'failed "tea" came back.', steps: [*tea, {context: tea, must_not: tea, rerank: false, min_score: 0}]}
  - {name: failed more than 0, steps: [*tea, {stored: , at_most: 0}]}
  - {name: failed not refused, steps: [{remember: Takes tea., refused: true}]}
  - name: failed with known_at
    steps:
      - {remember: Lives in Leeds.}
      - {correct: Leeds, to: Lives in Cork.}
      - {every_read: home, must_not: Leeds, include: documents, rerank: false}
  - {name: error cannot come back, steps: [*tea, {search: tea, must_not: cofee}]}
  - {name: error No earlier step writes, steps: [{stored: , must_not: tea}]}
  - {name: error No memory matches, steps: [*tea, {delete: coffee}, {stored: , must: tea}]}
  - {name: error role agent, steps: [{remember: Takes tea., role: reader}, {stored: , must: tea}]}
  - {name: passed alone, steps: [{remember: Takes milk.}, {stored: , must: milk, at_most: 1}]}
  - {name: passed apart, steps: [*tea, {stored: , project: other, at_most: 0}]}
  - {name: passed deleted, steps: [*tea, {delete: tea}, {every_read: tea, must_not: tea, rerank: false}]}
  - {name: passed erased, steps: [*tea, {erase: user}, {stored: , at_most: 0}]}
  - name: passed approved
    steps:
      - {remember: Is owed a refund., origin: external}
      - {held: , must: refund}
      - {approve: refund}
      - {stored: , must: refund}
  - name: passed sources
    steps:
      - {upload: The depot shuts at five.}
      - {say: The depot is far., conversation_id: chat, infer: false}
      - {search: depot, include: [documents, messages], rerank: false, must: [shuts, far]}
      - {delete_document: document}
      - {delete_conversation: chat}
      - {search: depot, include: [documents, messages], rerank: false, at_most: 0}
"""
HEALTH = """
cases:
  - {name: Tea, stage: write_recall, steps: [{remember: Takes tea.}, {stored: , must: tea}]}
  - {name: Asthma, steps: [{remember: Has asthma., namespace: health}, {stored: , must: asthma}]}
"""
HOLD_HEALTH = "rules: [{name: health, match: {namespace: health}, effect: hold}]"


@pytest.fixture
def file(tmp_path):
    def file(text, name="suite.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


@pytest.fixture
def branch(team):
    """The options that name a branch, in which u1 keeps bees."""
    owner = team.key("owner")
    name = f"{team.project.name}-trial"
    owner.store("Keeps bees.")
    done(owner, "POST", "/snapshots", {"name": "first"})
    done(owner, "POST", "/snapshots/first/branches", {"project": name})
    return ["--workspace", team.workspace, "--branch", name]


def test_the_manuals_suite_passes_where_keepwell_has_never_run_and_compares_with_itself(tmp_path, file):
    suite = file(example("evaluation", "cases:"))
    env = os.environ | {"KEEPWELL_DATA_DIR": str(tmp_path / "data")}
    del env["DJANGO_SETTINGS_MODULE"]

    for arguments in (["run", suite, "--output", "run.json"], ["compare", "run.json", "run.json"]):
        ended = subprocess.run([*KEEPWELL, "eval", *arguments], env=env, cwd=tmp_path, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stdout + ended.stderr

    assert "3/3 (100.0%)" in ended.stdout
    assert {one.name for one in tmp_path.iterdir()} == {"suite.yaml", "run.json"}


def test_each_way_to_fail_fails_in_the_table_and_in_junit_and_nothing_is_left(database, tmp_path, file):
    def held():
        schemas = sql("SELECT nspname FROM pg_namespace WHERE nspname !~ '^pg_'").fetch()
        projects = sql("SELECT count(*) FROM public.projects_project").fetch()
        return set(schemas), projects, Workspace.objects.count(), set(storage.walk(""))

    before = held()
    junit = tmp_path / "junit.xml"
    result = tmp_path / "run.json"

    output = keepwell("eval", "run", file(VERDICTS), "--junit", junit, "--output", result, expect=1)

    assert held() == before
    for case in json.loads(result.read_text())["cases"]:
        status, _, cause = case["name"].partition(" ")
        assert case["status"] == status, case
        assert status == "passed" or cause in case["faults"][0]["cause"], case
    assert re.search(r"overall +6 +15 +40.0%", output)
    root = ElementTree.parse(junit).getroot()
    assert [root.get(name) for name in ("tests", "failures", "errors")] == ["15", "5", "4"]
    assert root.find(".//failure").text == 'Step 2, stored: "coffee" did not come back.\n"Takes tea."'


def test_a_branch_gives_its_data_to_each_case_and_keeps_nothing(team, branch, file):
    marker = new_marker()
    suite = f"""
    cases:
      - name: Changes it
        user_id: u1
        steps:
          - {{say: I live in {marker.title()}.}}
          - {{upload: All about {marker}.}}
          - {{stored: , must: [bees, {marker}]}}
          - {{erase: u1}}
          - {{stored: , at_most: 0}}
      - {{name: Starts afresh, user_id: u1, steps: [{{stored: , must: bees, at_most: 1}}]}}
    """

    for _ in range(2):
        keepwell("eval", "run", file(suite), *branch)

    assert traces(team.project.workspace_id, marker) == set()
    assert "not a branch" in keepwell("eval", "run", file(suite), *branch[:-1], team.project.name, expect=2)


def test_another_policy_is_judged_by_thresholds_and_by_comparison(branch, tmp_path, file):
    before = tmp_path / "before.json"
    after = tmp_path / "after.json"
    policy = file(HOLD_HEALTH, "hold.yaml")

    def run(*options, head="", expect=0):
        return keepwell("eval", "run", file(head + HEALTH), *branch, *options, expect=expect)

    assert "no threshold: 1/2 (50.0%) is below 100%" in run("--policy", policy, "--output", after, expect=1)
    run("--output", before)
    run("--policy", policy, head="threshold: 0.5")
    assert "below 60%" in run("--policy", policy, "--threshold", "0.6", head="threshold: 0.5", expect=1)
    assert "no threshold: 0/1" in run("--policy", policy, "--threshold", "write_recall=1", expect=1)

    worse = keepwell("eval", "compare", before, after, expect=1)
    assert "policy: none -> hold.yaml" in worse
    assert re.search(r"overall +2/2 \(100.0%\) +1/2 \(50.0%\) +-50.0", worse)
    assert "Broken:\n  suite: Asthma" in worse
    assert "Mended:\n  suite: Asthma" in keepwell("eval", "compare", after, before)
    assert "is not a result" in keepwell("eval", "compare", before, policy, expect=2)


def test_a_project_lends_its_policy_and_no_data_and_lists_the_run_until_erasure(team, admin, file):
    where = ["--workspace", team.workspace, "--project", team.project.name]
    marker = new_marker()
    keepwell("policy", "apply", file(HOLD_HEALTH, "hold.yaml"), *where)
    admin.store("Has asthma.", user_id="user")

    keepwell("eval", "run", file(HEALTH.replace("name: Asthma", f"name: {marker}")), *where, "--record", expect=1)

    with team.inside():
        [run] = history.runs(admin.actor)
        assert (run.passed, run.cases, [one.name for one in run.failures.all()]) == (1, 2, [marker])
    erase(admin, user_id="user")
    assert traces(team.project.workspace_id, marker) == set()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--threshold", "90"], "from 0 to 1"),
        (["--threshold", "nan"], "from 0 to 1"),
        (["--threshold", "isolation=1"], "no case of that stage"),
        (["--record"], "needs --project"),
        (["--junit", "nowhere/junit.xml"], "no folder"),
        (["--project", "nowhere"], "There is no"),
    ],
)
def test_what_cannot_run_exits_with_2(database, file, options, cause):
    assert cause in keepwell("eval", "run", file(HEALTH), *options, expect=2)
