"""`keepwell eval learning`, on a few invented lines."""

import json
from uuid import uuid4

import pytest

from tests.commands import keepwell

SAID = ["I love green tea.", "I love black coffee.", "I own a kayak."]


@pytest.fixture
def run(database, tmp_path):
    turns = [{"speaker": "Ilka", "dia_id": f"D1:{n}", "text": text} for n, text in enumerate(SAID)]
    # The label goes against the words, so that only feedback can put it first.
    asked = {"Does Ilka love green tea or coffee?": "D1:1", "Which boat does Ilka own?": "D1:2"}
    questions = [{"question": question, "evidence": [turn], "category": 4} for question, turn in asked.items()]
    chat = {"session_1": turns, "session_1_date_time": "1:56 pm on 8 May, 2023"}
    (tmp_path / "chat.json").write_text(json.dumps([{"conversation": chat, "qa": questions}]))
    workspace = uuid4().hex

    def run(paraphrases, expect=0):
        (tmp_path / "reworded.json").write_text(json.dumps(paraphrases))
        files = (tmp_path / "chat.json", tmp_path / "reworded.json")
        return keepwell("eval", "learning", *files, "--workspace", workspace, expect=expect)

    return run


def test_a_paraphrase_gains_the_other_question_does_not_move_and_a_second_run_agrees(run):
    paraphrases = {"Does Ilka love green tea or coffee?": "Is it green tea that Ilka loves, or coffee?"}

    output = run(paraphrases)

    reworded, other = (json.loads(line)["first"] for line in output.splitlines())
    assert [(one["before"], one["after"]) for one in (reworded, other)] == [(0, 1), (1, 1)]
    assert run(paraphrases) == output


@pytest.mark.parametrize(
    ("paraphrases", "told"), [([], "not a JSON object"), ({"Why?": "How?"}, "does not score"), ({}, "must paraphrase")]
)
def test_paraphrases_that_do_not_fit_are_refused(run, paraphrases, told):
    assert told in run(paraphrases, expect=1)
