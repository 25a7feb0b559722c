"""`keepwell eval locomo` and `longmemeval`, against the real server. The LLM is scripted, so no accuracy is real."""

import json
from uuid import uuid4

import pytest
from click.testing import CliRunner

from keepwell.evaluation.public.journal import open_journal
from keepwell.evaluation.public.running import Run
from keepwell_platform.cli import main
from tests.evaluation.published import locomo, longmemeval
from tests.scripted_llm import refusal


class Bench:
    def __init__(self, live, folder):
        self.live = live
        self.folder = folder
        self.workspace = "public-benchmarks"
        self.key = live.make_key(self.workspace, uuid4().hex, "--role", "admin")
        self.env = {
            "KEEPWELL_DATA_DIR": str(live.data_dir),
            "KEEPWELL_CACHE_DIR": str(folder),
            "KEEPWELL_API_KEY": self.key,
        }

    def __call__(self, benchmark, entries, *options, expect=0):
        (file := self.folder / "data.json").write_text(json.dumps(entries))
        arguments = ["eval", benchmark, str(file), *map(str, options)]
        done = CliRunner().invoke(main, arguments, env=self.env, catch_exceptions=False)
        assert done.exit_code == expect, done.output
        return done

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def listed(self, what):
        return self.live.call("GET", f"/v1/{what}", key=self.key).json["results"]


@pytest.fixture
def bench(live, tmp_path):
    return Bench(live, tmp_path)


@pytest.fixture
def examined(bench, llm):
    bench.env["KEEPWELL_LLM_URL"] = llm.url
    llm.always = lambda request: "Yes." if "reference" in request.data else "The oboe."
    return bench


@pytest.fixture
def searches(monkeypatch):
    """The questions searched for. Ctrl-C comes instead of the search whose number is `stop_at`."""

    class Searches(list):
        stop_at = None

    def search(run, user_id, name, case):
        if len(seen) == seen.stop_at:
            seen.stop_at = None
            raise KeyboardInterrupt
        seen.append(case.query)
        return real(run, user_id, name, case)

    seen = Searches()
    real = Run._search
    monkeypatch.setattr(Run, "_search", search)
    return seen


def questions(count):
    return [longmemeval(question=f"What do I play, part {number}?") for number in range(count)]


def test_locomo_is_reported_by_category_and_leaves_nothing(bench, tmp_path):
    bench.live.call("POST", "/v1/memories", {"text": "Ada likes tea.", "user_id": "ada"}, key=bench.key)

    printed = bench("locomo", [locomo(), "never read"], "--first", 1, "--output", tmp_path / "report").stdout

    report = json.loads((tmp_path / "report").read_text())
    assert (report["questions"], report["with_evidence"], report["ingest"]["messages"]) == (4, 2, 3)
    assert (list(report["retrieval"]), report["answers"]) == (["default", "no_rerank", "memories_only"], None)
    recalls = {name: one["recall@5"] for name, one in report["retrieval"]["default"]["by_category"].items()}
    assert recalls == {"single-hop": 1, "temporal": 1}
    assert ["all", "2", "1.000", "1.000", "1.000", "1.000"] in [line.split() for line in printed.splitlines()]
    assert [memory["user_id"] for memory in bench.listed("memories")] == ["ada"]
    assert bench.listed("conversations") == []


def test_a_stopped_run_resumes_but_never_under_other_options(bench, searches):
    searches.stop_at = 1
    bench("longmemeval", questions(2), "--search", "default", expect=130)
    assert bench.listed("conversations") == []

    assert "Resuming" not in bench("longmemeval", questions(1), "--search", "no_rerank").stderr
    searches.clear()
    report = bench.json("longmemeval", questions(2), "--search", "default")

    assert searches == ["What do I play, part 1?"]
    assert (report["retrieval"]["default"]["questions"], report["ingest"]["histories"]) == (2, 2)
    assert len(bench.listed("erasures")) == 4


def test_a_finished_or_restarted_run_is_measured_anew(bench, searches):
    searches.stop_at = 1
    bench("longmemeval", questions(1), expect=130)
    bench("longmemeval", questions(1), "--restart")
    bench("longmemeval", questions(1))

    assert len(searches) == 1 + 3 + 3


def test_what_a_killed_run_left_is_erased_by_the_next(bench, searches, monkeypatch):
    searches.stop_at = 0
    with monkeypatch.context() as killed:
        killed.setattr(Run, "tidy", lambda run: None)
        bench("longmemeval", questions(1), expect=130)
    assert len(bench.listed("conversations")) == 2

    bench("locomo", [locomo()], "--search", "no_rerank")

    assert bench.listed("conversations") == []


def test_nothing_is_stored_unless_the_run_can_go_through(bench):
    assert "Entry 2 of data.json is damaged" in bench("locomo", [locomo(), {"conversation": {}}], expect=2).stderr
    assert "no question with evidence" in bench("locomo", [], expect=2).stderr
    assert "needs KEEPWELL_LLM_URL" in bench("locomo", [locomo()], "--judge-model", "big", expect=2).stderr
    project = [
        bench.live.data_dir,
        bench.workspace,
        bench.live.call("GET", "/v1/whoami", key=bench.key).json["project"],
    ]
    with open_journal(bench.folder / "benchmarks", project=project, run=None):
        assert "Another benchmark is running" in bench("locomo", [locomo()], expect=1).stderr
    assert bench.listed("operations") == []

    bench.env["KEEPWELL_API_KEY"] = bench.live.make_key(bench.workspace, "agents")
    assert "needs an admin key" in bench("locomo", [locomo()], expect=4).stderr


def test_answers_come_from_the_context_and_are_judged_by_their_type(examined, llm):
    kinds = ["temporal-reasoning", "knowledge-update", "single-session-preference"]
    entries = [*(longmemeval("q", kind) for kind in kinds), longmemeval("q_abs", "knowledge-update")]
    llm.will("Oboe.", "**Yes**", "Drums.", "No, it does not say yes.")

    report = examined.json("longmemeval", entries, "--judge-model", "strict", "--search", "no_rerank")

    asked = llm.requests[::2]
    judged = llm.requests[1::2]
    answers = report["answers"]
    assert all("oboe" in one.data["context"] and "golden" not in str(one.body) for one in asked)
    assert [{one.body["model"] for one in calls} for calls in (asked, judged)] == [{"scripted"}, {"strict"}]
    for one, criterion in zip(judged, ["out by one", "true before", "each point", "cannot be answered"], strict=True):
        assert criterion in one.system
    assert (judged[1].data["reference"], judged[1].data["response"]) == ("The golden reference", "Drums.")
    assert (answers["accuracy"], answers["mean_of_categories"]) == (0.75, 0.833)
    assert answers["by_category"]["knowledge-update"] == {"judged": 2, "right": 1, "failed": 0, "accuracy": 0.5}
    assert (answers["abstention"]["right"], report["retrieval"]["no_rerank"]["questions"]) == (1, 3)
    assert [answers["steps"][step]["input_tokens"] for step in ("answer", "judge")] == [400, 400]
    assert answers["steps"]["context"]["tokens"] > 0


def test_a_failed_call_is_neither_right_nor_wrong_and_is_alone_tried_again(examined, llm, tmp_path):
    llm.will(refusal(401), "In 2023.", "No doubt it might be.", "Yes she would.", "yes")

    printed = examined("locomo", [locomo()], "--output", tmp_path / "report", expect=1).stdout

    answers = json.loads((tmp_path / "report").read_text())["answers"]
    assert [answers[name] for name in ("judged", "right", "failed", "accuracy")] == [1, 1, 2, 1]
    assert answers["by_category"]["temporal"]["accuracy"] is None
    assert "1 failed: The judge said neither yes nor no." in printed

    llm.requests.clear()
    answers = examined.json("locomo", [locomo()])["answers"]

    assert [one.data.get("response") for one in llm.requests] == [None, "The oboe.", "In 2023."]
    assert (answers["judged"], answers["failed"]) == (3, 0)


def test_an_llm_that_keeps_failing_stops_the_run(examined, llm):
    llm.always = refusal(401)

    assert "check its API key. 3 calls in a row" in examined("locomo", [locomo(), locomo("Bo")], expect=5).stderr
    assert (len(llm.requests), examined.listed("conversations")) == (3, [])


def test_a_type_without_criteria_is_measured_only_without_answers(examined, llm):
    entries = [longmemeval(question_type="riddle")]

    assert "unknown type 'riddle'" in examined("longmemeval", entries, expect=2).stderr
    assert (examined.json("longmemeval", entries, "--no-answers")["answers"], llm.requests) == (None, [])
