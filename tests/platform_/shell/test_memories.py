"""`remember`, `recall`, `history`, `forget` and `stats`."""

import json
import os
import pty
import subprocess
from contextlib import suppress
from uuid import uuid4

import pytest

from tests.live import KEEPWELL


def on_a_terminal(live, *arguments, columns=120, typed=b""):
    ours, theirs = pty.openpty()
    env = live.env | {"COLUMNS": str(columns)}
    with subprocess.Popen([*KEEPWELL, *arguments], env=env, stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_memory_is_found_by_its_meaning_and_forgotten_by_the_printed_id(shell):
    shell("remember", "Prefers", "window", "seats.")
    shell("remember", input="\ufeffIs allergic to peanuts.\r\n".encode())

    [memory_id, _, text], *_ = shell.rows("recall", "Which food must they avoid?")
    assert text == "Is allergic to peanuts."
    assert shell("forget", memory_id, "--reason", "Outgrown.").stdout == f"Forgot {memory_id}\n"

    assert "peanuts" not in shell("recall", "peanuts").stdout
    history = [line.split("\t") for line in shell.bare("history", memory_id).stdout.splitlines()]
    assert [row[1] for row in history] == ["created", "deleted"]
    assert history[1][-1].endswith("(reason: Outgrown.)")


def test_remember_says_what_became_of_the_text(shell):
    more = ("--metadata", "from=a=b", "--metadata", '{"n": 1}', "--namespace", "home", "--key", "city")
    old = shell.json("remember", "Lives in Leeds.", "--at", "2020-01-01", *more)

    assert (old["metadata"], old["namespace"]) == ({"from": "a=b", "n": 1}, "home")
    assert f"It supersedes {old['id']}." in shell("remember", "Lives in Cork.", *more).stdout
    assert shell("remember", "Lives in Cork.", *more).stdout.startswith("Already remembered")
    assert "as history" in shell("remember", "Lives in Hull.", "--at", "2010-01-01", *more).stdout
    assert "as expired" in shell("remember", "Is away.", "--at", "2010-01-01", "--expires-at", "2011-01-01").stdout
    assert "Took out 1 secret" in shell("remember", "The password is hunter2!x9.").stdout
    [[found, _, text]] = shell.rows("recall", "Where do they live?", "--as-of", "2021-01-01", "--explain")
    assert (found, "found by semantic #1" in text) == (old["id"], True)


def test_when_nothing_is_relevant_recall_says_so_and_marks_the_closest_as_weak(shell):
    shell("remember", "Keeps bees.")

    done = shell("recall", "What is the capital of Peru?")

    assert done.stderr.startswith("Nothing relevant")
    assert done.stdout.endswith(" weak\tKeeps bees.\n")
    assert shell("recall", "What is the capital of Peru?", "--min-score", "0.1").stdout == ""


def test_the_user_is_the_keys_own_or_else_default(shell, live):
    def owner(*options, **env):
        written = json.loads(shell.bare("remember", uuid4().hex, "--json", *options, **env).stdout)
        return written["user_id"], written["agent_id"]

    bound = {"KEEPWELL_API_KEY": live.make_key("default", uuid4().hex, "--user-id", "ada")}

    assert owner() == ("default", None)
    assert owner("--agent-id", "scout") == (None, "scout")
    assert owner(**bound) == ("ada", None)
    assert owner("--agent-id", "scout", **bound) == ("ada", "scout")
    assert "bound to another user_id" in shell("remember", "Hello.", expect=4, **bound).stderr


def test_shared_memories_are_held_for_an_agent_and_protected_from_it(shell, live, tmp_path):
    project = uuid4().hex
    agent = {"KEEPWELL_API_KEY": live.make_key("default", project)}
    admin = {"KEEPWELL_API_KEY": live.make_key("default", project, "--role", "admin")}
    (tmp_path / "ferry.txt").write_text("The ferry leaves at six.")

    held = shell.bare("remember", "The office is in Ghent.", "--shared", "project", **agent)
    shell.bare("remember", "The office opens at nine.", "--shared", "project", **admin)
    shell.bare("ingest", tmp_path, "--shared", "project", **admin)

    assert held.stdout.startswith("Held for review for everyone in the project")
    reference = shell.rows("recall", "ferry", **agent)[0][0]
    shell("forget", reference, expect=4, **agent)
    shell("forget", reference, **admin)
    everything = ("forget", "--all", "--yes", "--shared", "project")
    assert "1 protected" in shell.bare(*everything, expect=4, **agent).stdout
    assert shell.bare(*everything, **admin).stdout.startswith("Forgot 1 memory, 0 documents")


def test_a_whole_scope_goes_only_after_confirmation(shell, live, tmp_path):
    (tmp_path / "a.txt").write_text("The ferry leaves at six.")
    (tmp_path / "b.jsonl").write_text('{"role": "user", "content": "Hello."}')
    shell("remember", "Keeps bees.")
    shell("ingest", tmp_path)

    assert "1 memory, 1 document and 1 conversation" in shell("forget", "--all", input="y\n", expect=2).stderr
    assert "Nothing was forgotten." in on_a_terminal(live, "forget", "--all", *shell.user, typed=b"\n")
    assert ["memories", "1", "1 semantic"] in shell.rows("stats")
    assert "Forgot 1 memory, 1 document and 1" in on_a_terminal(live, "forget", "--all", *shell.user, typed=b"y\n")
    assert shell.json("recall", "bees, ferry, hello")["results"] == []


def test_an_unknown_id_is_named_and_the_others_are_still_forgotten(shell):
    unknown = str(uuid4())
    known = shell.json("remember", "Keeps bees.")["id"]

    results = shell.json("forget", unknown, "document:none", known, expect=3)["results"]

    assert [one["outcome"] for one in results] == ["failed", "failed", "deleted"]


@pytest.mark.parametrize("columns", [24, 120])
def test_on_a_terminal_text_stays_text_and_ids_stay_whole(shell, live, columns):
    memory = shell.json("remember", "Bees \x1b]0;owned\x07 \x9b2J [red]buzz[/x] :bee: \u202eevil\n" + "hum " * 40)

    shown = on_a_terminal(live, "recall", "bees", *shell.user, columns=columns)

    shown = shown.replace("\x1b[1m", "").replace("\x1b[22m", "").replace("\x1b[0m", "")
    assert not set(shown) & set("\x1b\x07\x9b\u202e")
    assert all(part in shown for part in (memory["id"], "[red]buzz[/x]", ":bee:", r"\x1b]0;owned"))
    assert all(len(line) <= columns for line in shown.splitlines() if memory["id"] not in line)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["remember"], "There is no text"),
        (["remember", "caf\udce9"], "not UTF-8"),
        (["remember", "x", "--at", "soon"], "ISO 8601"),
        (["remember", "x", "--metadata", '{"a": NaN}'], "--metadata"),
        (["remember", "x", "--metadata", "[1]"], "--metadata"),
        (["remember", "x" * 32_001], "the limit is 32,000"),
        (["recall", "x", "--min-score", "nan"], "--min-score"),
        (["recall", "x", "--shared", "project"], "cannot be set together"),
        (["recall", "--colour"], "No such option"),
        (["forget"], "Give ids"),
        (["forget", "--all", "--yes", "--agent-id", ""], "it is empty"),
        (["forget", "7d2f4c1e"], "is not an id"),
    ],
)
def test_bad_input_is_status_2_and_json_for_scripts(shell, arguments, cause):
    assert cause in shell.json(*arguments, expect=2)["error"]["detail"]
    assert cause in shell(*arguments, expect=2).stderr
