"""A suite as people type and save it gives the same cases, or a message that names the line and the cause."""

import codecs

import pytest

from keepwell.core.errors import Invalid
from keepwell.evaluation.suites.files import FILE_BYTES, read_suites
from keepwell.evaluation.suites.phrases import Pattern

SUITE = """\
cases:
  - name: Café
    steps:
      - remember: |
          Drinks tea.
          Never coffee.
      - {search: drink, must: tea}
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (file := tmp_path / "mine.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_suites([file])[0]

    return read


def of_step(step):
    return f"cases:\n  - name: One\n    steps:\n      - {step}\n"


@pytest.mark.parametrize(
    "saved",
    [
        SUITE.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + SUITE.encode(),
        SUITE.encode("utf-16"),
        f"# Ours\n---\n{SUITE}\n\n...\n".encode(),
        SUITE.rstrip().encode(),
    ],
    ids=["crlf", "bom", "utf-16", "markers", "no last newline"],
)
def test_the_way_a_file_is_saved_changes_nothing(read, saved):
    [case] = read(saved).cases

    assert (case.name, case.steps[0].remember) == ("Café", ["Drinks tea.\nNever coffee.\n"])
    assert case.steps[1].must == [Pattern(all=["tea"])]


def test_values_are_the_text_that_was_typed_except_in_filters(read):
    step = "{search: 10:30, user_id: 007, must: [no, 1.10, 2025-01-01], filters: {a: 1, b: '1', c: true, d: 1.0e-07}}"

    [step] = read(of_step(step)).cases[0].steps

    assert (step.search, step.user_id) == ("10:30", "007")
    assert [one.all for one in step.must] == [["no"], ["1.10"], ["2025-01-01"]]
    assert step.filters == {"a": 1, "b": "1", "c": True, "d": 1e-7}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no suite"),
        ("- name: One", "holds no suite"),
        ("cases: []", 'line 1: "cases"'),
        (bytes(range(256)), "UTF-8"),
        (SUITE.replace("    steps", "\tsteps"), "not tabs"),
        (SUITE.replace("name: ", "name:\xa0"), "no-break spaces"),
        (f"```yaml\n{SUITE}```", "Markdown fence"),
        (of_step("{search: Who is it?, must: Ana}"), "line 4, column 27"),
        (f"{SUITE}---\n{SUITE}", "single document"),
        (SUITE + SUITE.removeprefix("cases:\n"), "2 cases are named 'Café'"),
        (SUITE + SUITE, 'line 8: "cases" is given a second time'),
        (f"threshold: 90\n{SUITE}", 'line 1: "threshold"'),
        (f"stage: recall\n{SUITE}", "write_precision"),
        (of_step("{search: tea, mustnot: tea}"), 'line 4: "mustnot": is not a known field'),
        (of_step("{search: tea}"), "expects nothing"),
        (of_step("remember: tea"), "expects nothing"),
        (of_step("{serach: tea, must: tea}"), "needs exactly one of say"),
        (of_step("{search: tea, coffee, must: tea}"), '"coffee" has no value'),
        (of_step("{search: tea, must: ' '}"), "line 4"),
        (of_step("{search: tea, must: tea, at: 01/02/2025}"), "ISO 8601"),
        (of_step("search: order #12\n        must: tea"), "line 4: `#` starts a comment"),
        (of_step('{search: "a\\0", must: tea}'), "line 4"),
        (of_step("{search: tea, must: tea, refused: true}"), "nothing comes back to check"),
        ("cases: &all [*all]", "values at most"),
        (" " * (FILE_BYTES + 1), "bytes at most"),
    ],
    ids=lambda value: repr(value[-30:]),
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(Invalid) as refused:
        read(content)

    assert "mine.yaml: " in refused.value.detail
    assert cause in refused.value.detail


def test_a_folder_stands_for_its_yaml_files(tmp_path):
    with pytest.raises(Invalid, match="holds no"):
        read_suites([tmp_path])
    for name in ("b.YML", "a.yaml", "notes.txt"):
        (tmp_path / name).write_text(SUITE)

    assert [suite.name for suite in read_suites([tmp_path])] == ["a", "b"]
    with pytest.raises(Invalid, match="give each file its own `name`"):
        read_suites([tmp_path, tmp_path / "a.yaml"])


@pytest.mark.parametrize(
    ("pattern", "text", "met"),
    [
        ("cat", "Two CATS.", True),
        ("cat", "A location.", False),
        ("12", "Order 120.", False),
        ("can't  eat", "Can\u2019t\neat nuts.", True),
        ("東京", "私は東京に住む", True),
        ("a.c", "abc", False),
        ({"all": ["Cork", "live"], "without": "used to"}, "Used to live in Cork.", False),
        ({"any": ["tea", "coffee"]}, "Takes coffee.", True),
    ],
)
def test_a_phrase_matches_from_the_start_of_a_word(pattern, text, met):
    assert Pattern.model_validate(pattern).matches(text) is met
