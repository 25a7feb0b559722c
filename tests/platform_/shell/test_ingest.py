"""`keepwell ingest`, and its reader of transcripts."""

import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepwell.core.errors import Invalid
from keepwell_platform.cli.shell import transcripts

HELLO = {"role": "user", "content": "I live in Zürich."}
REPLY = {"role": "assistant", "content": "Noted."}


def lines(*values):
    return "\n".join(map(json.dumps, values))


def outcomes(reply):
    return [one["outcome"] for one in reply["results"]]


def test_files_of_one_name_stay_apart_and_each_replaces_itself_from_any_folder(shell, tmp_path, monkeypatch):
    for folder, text in (("north", "The ferry leaves at six."), ("south", "The crane lifts 12 tonnes.")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "my notes.md").write_text(text)
    first = shell.json("ingest", tmp_path, tmp_path / "north")
    (tmp_path / "north" / "my notes.md").write_text("The ferry leaves at seven.")
    monkeypatch.chdir(tmp_path / "north")

    second = shell.json("ingest", "my notes.md", "../south")

    assert (outcomes(first), outcomes(second)) == (["added", "added"], ["replaced", "unchanged"])
    [reference, _, text], *_ = shell.rows("recall", "When does the ferry leave?")
    assert ([reference], text) == (
        first["results"][0]["ids"],
        "[north/my notes.md, outside source] The ferry leaves at seven.",
    )
    shell("forget", reference)
    assert shell.json("stats")["documents"] == 1


def test_with_a_root_the_folder_can_move(shell, tmp_path):
    (before := tmp_path / "before").mkdir()
    (before / "chat.json").write_text(json.dumps([REPLY]))
    shell("ingest", before, "--root", before)
    after = before.rename(tmp_path / "after")

    assert outcomes(shell.json("ingest", after, "--root", after)) == ["unchanged"]


def test_each_bad_file_is_named_and_the_rest_go_on(shell, tmp_path):
    files = {"a.pdf": "%PDF-junk", "b.jsonl": lines(HELLO) + "\n{", "c.json": '{"role": "chef"}', "d.png": "", ".e": ""}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    os.mkfifo(tmp_path / "pipe.txt")
    with (tmp_path / "huge.txt").open("wb") as huge:
        huge.truncate(2**24)

    done = shell("ingest", tmp_path, tmp_path / "missing.txt", expect=1)

    assert [line.split("\t")[1:] for line in done.stdout.splitlines()] == [["added", f"{tmp_path}/c.json (1 chunk)"]]
    causes = ["a.pdf: The file is not a PDF", "b.jsonl: It is not JSON at line 2", "huge.txt: It has 16,777,216 bytes"]
    causes += ["pipe.txt: It is neither", "missing.txt: It cannot be read", "d.png (another format)", ".e (hidden)"]
    assert [cause for cause in causes if cause not in done.stderr] == []


def test_a_transcript_that_grows_is_extended_and_one_that_is_edited_or_cut_can_be_replaced(shell, tmp_path):
    def ingest(*values):
        (tmp_path / "chat.jsonl").write_text(lines(*values), encoding="utf-16")
        [outcome], counts = outcomes(shell.json("ingest", tmp_path, "--replace")), shell.json("stats")
        return outcome, counts["conversations"], counts["messages"]

    edited = REPLY | {"content": "Lovely."}
    prompt = {"role": "system", "content": "Be brief."}

    assert ingest(HELLO, REPLY) == ("added", 1, 2)
    assert ingest(HELLO, REPLY) == ("unchanged", 1, 2)
    assert ingest(HELLO, REPLY, HELLO, REPLY) == ("extended", 1, 4)
    assert ingest(HELLO, REPLY) == ("replaced", 1, 2)
    assert ingest(HELLO, edited) == ("replaced", 1, 2)
    assert ingest([HELLO, edited], [prompt, REPLY]) == ("extended", 2, 4)
    assert ingest([HELLO, edited], [prompt, REPLY]) == ("unchanged", 2, 4)
    assert ingest([HELLO, edited], [prompt | {"content": "Be kind."}, REPLY]) == ("replaced", 2, 4)
    assert ingest(HELLO, edited) == ("replaced", 1, 2)
    found = shell.json("recall", "Where do they live?")["results"]
    assert sorted(one["type"] for one in found if "Zürich" in one["text"]) == ["memory", "message"]


def test_a_rotated_log_adds_to_what_came_before(shell, tmp_path):
    def ingest(*values):
        (tmp_path / "chat.jsonl").write_text(lines(*values))
        [result] = shell.json("ingest", tmp_path, "--no-infer")["results"]
        counts = shell.json("stats")
        return result["outcome"], counts["conversations"], counts["messages"], result["earlier_conversations"]

    later = HELLO | {"content": "I keep bees."}

    assert ingest(HELLO, REPLY) == ("added", 1, 2, 0)
    assert ingest(later) == ("extended", 2, 3, 1)
    assert ingest(later, REPLY) == ("extended", 2, 4, 1)
    assert ingest(later, REPLY) == ("unchanged", 2, 4, 1)
    assert ingest(later) == ("unchanged", 2, 4, 1)
    assert ingest(later, HELLO) == ("extended", 3, 6, 2)
    assert ingest(REPLY | {"conversation_id": "monday"}) == ("extended", 4, 7, 3)
    assert ingest(REPLY | {"conversation_id": "tuesday"}) == ("extended", 5, 8, 4)


def test_it_shows_how_each_file_was_read_without_its_secrets(shell, tmp_path):
    said = "Lives in Köln, with ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    (tmp_path / "chat.jsonl").write_text(json.dumps(HELLO | {"content": said}, ensure_ascii=False), "cp1252")
    (tmp_path / "notes.txt").write_text(said, "cp1252")

    notes = shell("ingest", tmp_path, "--no-infer").stderr

    assert notes.count("read as cp1252: Lives in Köln, with [REDACTED") == 2
    assert "cp1252: Lives in Köln, with [REDACTED" in shell("remember", input=said.encode("cp1252")).stderr


def test_the_user_beside_a_list_of_conversations_owns_them():
    [chat] = transcripts.read(json.dumps({"user_id": "ada", "conversations": [[HELLO]]})).chats

    assert chat.user_id == "ada"


def test_a_long_transcript_goes_in_several_requests(shell, tmp_path):
    (tmp_path / "chat.jsonl").write_text(lines(*[REPLY] * 201))

    assert shell.json("ingest", tmp_path, "--no-infer")["results"][0]["stored"] == 201
    assert outcomes(shell.json("ingest", tmp_path, "--no-infer")) == ["unchanged"]


def test_another_users_transcript_is_not_taken_for_this_ones(shell, tmp_path):
    (tmp_path / "chat.json").write_text(json.dumps({"user_id": "ada", "messages": [HELLO]}))

    assert "name that user with --user-id" in shell("ingest", tmp_path, expect=1).stderr


@pytest.mark.parametrize(
    "text",
    [
        json.dumps([HELLO, REPLY], indent=2),
        json.dumps({"messages": [HELLO, REPLY]}),
        json.dumps({"conversations": [{"messages": [HELLO, REPLY]}]}),
        f"\r\n{lines(HELLO)}\r\n\r\n{lines(REPLY)}\r\n",
        lines(HELLO | {"role": "Human", "id": 7}, REPLY | {"role": "AI", "id": 7, "name": None}),
    ],
)
def test_each_layout_gives_the_same_messages(text):
    [chat] = transcripts.read(text).chats

    assert chat.messages == [HELLO | {"id": "1"}, REPLY | {"id": "2"}]


def test_ids_and_times_are_kept_and_other_fields_are_named():
    messages = [HELLO | {"id": "a", "created_at": 1741615200000}, REPLY | {"id": "b", "tokens": 3}]

    read = transcripts.read(json.dumps({"title": "Hi", "timestamp": "2025-03-11 09:00+01:00", "messages": messages}))

    times = [(one["id"], one["timestamp"]) for one in read.chats[0].messages]
    assert times == [("a", "2025-03-10T14:00:00+00:00"), ("b", "2025-03-11T09:00:00+01:00")]
    assert read.ignored == {"title", "tokens"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lines(HELLO, {"role": "user", "text": "Hi"}), "At line 2: a message needs"),
        (lines(HELLO | {"timestamp": "01/02/2024"}), "At line 1: the time '01/02/2024'"),
        (lines(HELLO | {"timestamp": 20240102}), "At line 1: the time '20240102'"),
        (lines(HELLO | {"user_id": "a"}, HELLO | {"user_id": "b"}), "several values of user_id"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=range(5),
)
def test_what_is_wrong_is_named_with_its_place(text, cause):
    with pytest.raises(Invalid, match=cause):
        transcripts.read(text)


_NAMES = st.sampled_from(["role", "content", "id", "messages", "conversations", "timestamp", "user_id"])
_LEAVES = st.none() | st.booleans() | st.floats() | st.integers() | st.sampled_from(["user", "", HELLO])


@settings(max_examples=150)
@given(st.recursive(_LEAVES, lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner), max_leaves=6))
def test_any_json_is_read_or_refused(value):
    try:
        read = transcripts.read(lines(HELLO, value, HELLO | value if isinstance(value, dict) else HELLO))
    except Invalid:
        return
    assert all(len({one["id"] for one in chat.messages}) == len(chat.messages) > 0 for chat in read.chats)
