"""The commands behind the figures in docs/benchmarks.md, on a few invented lines."""

import json
from uuid import uuid4

from keepwell.recall.search import rescoring
from tests.commands import keepwell

THINGS = ["oboe", "kayak", "telescope", "beehive"]


def invented(speaker):
    turns = [
        {"speaker": speaker, "dia_id": f"D1:{n}", "text": f"I own a {thing}."} for n, thing in enumerate(THINGS * 3)
    ]
    questions = [
        {"question": f"Who has a {thing}?", "evidence": [f"D1:{n}"], "category": 4} for n, thing in enumerate(THINGS)
    ]
    return {"conversation": {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}, "qa": questions}


def test_fitting_gives_a_weight_for_every_feature_that_ships(database, tmp_path):
    data = tmp_path / "chats.json"
    weights = tmp_path / "weights.json"
    data.write_text(json.dumps([invented("Ilka"), invented("Bo")]))

    report = json.loads(keepwell("eval", "fit", data, "--workspace", uuid4().hex, "--output", weights))

    fitted = json.loads(weights.read_text())
    assert fitted.keys() == rescoring.WEIGHTS.keys() - rescoring.HAND_SET_WEIGHTS.keys()
    assert (report["chats.json"], fitted["meaning"] > 0) == (1, True)


def test_a_file_of_another_kind_is_refused(database, tmp_path):
    (tmp_path / "other.json").write_text('[{"a": 1}]')

    assert "not a LoCoMo or LongMemEval file" in keepwell("eval", "fit", tmp_path / "other.json", expect=1)


def test_the_scale_benchmark_compares_the_index_with_an_exact_scan(database, monkeypatch):
    monkeypatch.setattr("keepwell.recall.search.gathering.EXACT_RECORDS", 120)
    monkeypatch.setattr("keepwell.evaluation.scale.QUERIES", 5)

    steps = [json.loads(line) for line in keepwell("eval", "scale", 150, "--workspace", uuid4().hex).splitlines()]

    assert [(step["memories"], step["index_recall"]) for step in steps] == [(100, None), (100, None), (150, 1)]
