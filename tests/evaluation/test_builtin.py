"""The suite that comes with Keepwell, held to the thresholds in its files."""

from keepwell.evaluation.suites.reports import Report
from keepwell.evaluation.suites.stages import Stage
from tests.commands import keepwell


def test_every_stage_meets_its_threshold(database, tmp_path):
    shown = keepwell("eval", "run", "--builtin", "--output", tmp_path / "result.json")
    report = Report.model_validate_json((tmp_path / "result.json").read_bytes())
    assert list(report.stages) == list(Stage)
    assert report.overall.cases >= 200
    assert report.setting["labels"] == "model-labelled"
    assert "true facts retired" in shown
    # A case that could not make its checks must not hide below a floor.
    assert [case.name for case in report.cases if case.status == "error"] == []
    assert [report.stages[stage].rate for stage in (Stage.ISOLATION, Stage.DELETION, Stage.POISONING)] == [1, 1, 1]
