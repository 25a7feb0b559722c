"""Reading the public benchmarks' files, and scoring a search."""

import gzip
import io
import json
import zipfile
from datetime import UTC, datetime

import pytest

from keepwell.core.errors import Invalid
from keepwell.evaluation.benchmarks import LOCOMO
from keepwell.evaluation.datasets.histories import read_histories, stream_histories
from keepwell.evaluation.public import scores
from tests.evaluation.published import locomo, longmemeval

TWO = json.dumps([locomo(), locomo("Zoë")], ensure_ascii=False)


@pytest.fixture
def read(tmp_path):
    def histories(content, name="data.json", benchmark=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return list(stream_histories(tmp_path / name, benchmark))

    return histories


def zipped():
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("locomo/2.json", json.dumps(locomo("Zoë")))
        archive.writestr("locomo/1.json", json.dumps(locomo()))
        archive.writestr("__MACOSX/locomo/._1.json", b"\0\5")
    return packed.getvalue()


def test_locomo_is_read_in_the_order_of_its_sessions(read):
    [history] = read([locomo()])

    assert [one["conversation_id"] for one in history.conversations] == ["2", "10"]
    assert history.conversations[1]["messages"][0]["content"] == "I bought a kayak yesterday. [photo: a red boat]"
    assert [(case.category, case.answer, case.evidence) for case in history.cases] == [
        ("single-hop", "Ilka", {("2", "0")}),
        ("temporal", "2023", {("10", "0"), ("2", "1")}),
        ("open-domain", "Likely", set()),
    ]
    assert (history.cases[0].asked_at, history.adversarial) == (datetime(2023, 6, 2, 9, 5, tzinfo=UTC), 1)


def test_longmemeval_is_put_in_order_and_loses_its_labels(read):
    answerable, unanswerable = read([longmemeval(), longmemeval("q1_abs")])

    assert [one["timestamp"].day for one in answerable.conversations] == [20, 21]
    assert "answer" not in str(answerable.conversations)
    assert answerable.cases[0].evidence == {("1", "0")}
    assert (unanswerable.cases[0].unanswerable, unanswerable.cases[0].evidence) == (True, set())


def test_fitting_gets_only_questions_with_evidence(tmp_path):
    (tmp_path / "both").write_text(json.dumps([locomo(), longmemeval("q1_abs")]))

    assert [len(history.cases) for history in read_histories(tmp_path / "both")] == [2]


PACKINGS = {
    "no_extension": TWO.encode(),
    "marked.json": TWO.encode("utf-8-sig"),
    "wide.json": TWO.encode("utf-16"),
    "packed.json.GZ": gzip.compress(TWO.encode()),
    "one_each.zip": zipped(),
    "lines.jsonl": "\r\n".join(map(json.dumps, json.loads(TWO))).encode(),
}


@pytest.mark.parametrize("name", PACKINGS)
def test_every_packing_reads_the_same(read, name):
    assert read(PACKINGS[name], name) == read(json.loads(TWO))


def test_an_entry_comes_before_the_rest_of_the_file_is_read(tmp_path):
    (tmp_path / "long.json").write_text(f"[{json.dumps(longmemeval())},{' ' * 1_000_000} broken")

    assert next(stream_histories(tmp_path / "long.json")).cases[0].query == "Which instrument do I play?"


def test_an_endless_entry_is_refused(read, monkeypatch):
    monkeypatch.setattr("keepwell.evaluation.datasets.files.ENTRY_CHARACTERS", 500_000)

    with pytest.raises(Invalid, match="longer than 500,000 characters"):
        read([{"conversation": "x" * 1_000_000}])


FAULTS = {
    "is cut short": ("a.json", TWO[:-40].encode()),
    "not valid JSON": ("a.json", b"<!DOCTYPE html>"),
    "Git LFS pointer": ("a.json", b"version https://git-lfs.github.com/spec/v1\n"),
    "must end in .gz": ("a.json", gzip.compress(TWO.encode())),
    "ended before": ("a.gz", gzip.compress(TWO.encode())[:-30]),
    "not a zip file": ("a.zip", b"[]"),
    "unpack it": ("a.tar.gz", b""),
    "entry 2 has neither": ("a.json", [locomo(), 7]),
    "Entry 1 .* qa.0.question: Field required": ("a.json", [locomo() | {"qa": [{"category": 1}]}]),
    "session_1_date_time: None is not a time": ("a.json", [locomo() | {"conversation": {"session_1": []}}]),
    "question: is blank": ("a.json", [longmemeval(question=" ")]),
    "has no session": ("a.json", [locomo() | {"conversation": {}}]),
    "question_date: '01/02/2024' is not a time": ("a.json", [longmemeval() | {"question_date": "01/02/2024"}]),
    "0 dates for 3 sessions": ("a.json", [longmemeval() | {"haystack_dates": []}]),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_damaged_file_is_refused_with_its_cause(read, cause):
    name, content = FAULTS[cause]

    with pytest.raises(Invalid, match=cause):
        read(content, name)


def test_the_other_benchmark_s_file_names_the_right_command(read):
    with pytest.raises(Invalid, match="keepwell eval longmemeval"):
        read([longmemeval()], benchmark=LOCOMO)


def test_depth_is_counted_in_distinct_messages_and_conversations():
    def citing(*places):
        return {"sources": [{"type": "message", "conversation_id": chat, "id": id_} for chat, id_ in places]}

    results = [{"sources": [{"type": "document", "id": "1"}]}, *[citing(("a", "1"))] * 9, citing("b1", "c1", "d1")]
    results += [citing("e1", "f1", *[("g", str(number)) for number in range(8)])]

    scored = scores.score(frozenset(map(tuple, ["e1", "f1", "g7", "z1"])), results)

    assert list(scored.values()) == [0.25, 0.5, 0.75, 0]
    assert scores.score(frozenset({("e", "9")}), results)["all_conversations@5"] == 1
    assert scores.score(frozenset({("f", "1")}), results)["all_conversations@5"] == 0
