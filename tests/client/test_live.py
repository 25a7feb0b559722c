"""The client over real connections."""

import io

import pytest

from keepwell.client import AsyncKeepwell, ConnectionFailed, Keepwell, NotFound, Unauthenticated
from tests.client.wires import finished
from tests.manual.pages import example

both = pytest.mark.parametrize("kind", [Keepwell, AsyncKeepwell])


@both
def test_a_write_whose_reply_is_lost_happens_once(kind, live, proxy, remote, user):
    proxy.faults.extend(["drop", "cut"])
    client = kind(url=proxy.url, api_key=live.first_key)
    written = finished(client, lambda _: client.memories.add("Likes tea.", user_id=user))
    key = proxy.writes[0][0]
    assert proxy.writes == [(key, False), (key, True), (key, True)]
    assert written.outcome == "created"
    # Written twice, it would have been counted as further evidence.
    assert [memory.evidence_count for memory in remote.memories.list(user_id=user)] == [1]


@both
def test_files_start_again_when_a_reply_is_lost(kind, live, proxy, remote, user, tmp_path):
    def through(fault, use):
        proxy.faults.append(fault)
        return finished(kind(url=proxy.url, api_key=live.first_key), use)

    notes = "The ferry to Århus leaves at six.".encode()
    rows = io.BytesIO(b"text\nLikes tea.\nHas a cat.\n")
    (path := tmp_path / 'fær"ge.txt').write_bytes(notes)
    through("drop", lambda client: client.documents.upload("d", path, user_id=user, metadata={"a": 1}, wait=True))
    through("drop", lambda client: client.imports.start(rows, format="csv", user_id=user, wait=True))
    through("cut", lambda client: client.documents.download("d", tmp_path / "copy", user_id=user))
    assert [repeat for _, repeat in proxy.writes] == [False, True, False, True]
    assert (tmp_path / "copy").read_bytes() == notes
    assert [one.metadata for one in remote.documents.versions("d", user_id=user)] == [{"a": 1}]
    assert [memory.evidence_count for memory in remote.memories.list(user_id=user)] == [1, 1]


def test_a_download_that_fails_leaves_the_file_as_it_was(live, proxy, remote, user, tmp_path):
    remote.documents.put("d", "Some text.", user_id=user)
    (path := tmp_path / "kept").write_text("Before.")
    proxy.faults.append("cut")
    with pytest.raises(ConnectionFailed):
        Keepwell(url=proxy.url, api_key=live.first_key, retries=0).documents.download("d", path, user_id=user)
    with pytest.raises(NotFound):
        remote.documents.download("other", path, user_id=user)
    assert [one.read_text() for one in tmp_path.iterdir()] == ["Before."]


def test_a_large_upload_that_is_refused_early_gives_the_refusal(live):
    with pytest.raises(Unauthenticated):
        Keepwell(url=live.url, api_key="kw_wrong", retries=0).imports.start(bytes(20_000_000), user_id="u1")


def test_odd_ids_reach_the_server_exactly(remote, user):
    ids = ["a/b", "a%2Fb", "100%", "?x=1#y", ".", "..", "../memories", "/a//b/", " a+b\n", "é 日本 🙂", "e\u0301"]
    owner = f"{user}/../%41+&=? é"
    for operation in [remote.documents.put(chosen, "Some text.", user_id=owner) for chosen in ids]:
        remote.operations.wait(operation)
    assert [remote.documents.get(chosen, user_id=owner).id for chosen in ids] == ids
    assert [(one.id, one.user_id) for one in remote.documents.list(user_id=owner)] == [(i, owner) for i in ids[::-1]]
    remote.messages.add([{"role": "user", "content": "Hello."}], conversation_id="../?%", user_id=owner, infer=False)
    assert [message.text for message in remote.messages.list("../?%", user_id=owner)] == ["Hello."]


@both
def test_lists_go_on_through_their_pages(kind, live, remote, user, monkeypatch):
    monkeypatch.setattr("keepwell.client.plans.PAGE", 2)
    remote.memories.add_many({"text": f"Owns {count} hats.", "user_id": user} for count in range(5))

    def read(use):
        return finished(kind(url=live.url, api_key=live.first_key), use)

    everything = read(lambda client: client.memories.list(user_id=user))
    assert len({memory.id for memory in everything}) == 5
    assert read(lambda client: client.memories.list(user_id=user, limit=3)) == everything[:3]
    pages = read(lambda client: client.pages("/v1/memories", params={"user_id": user, "limit": 4}))
    assert [len(page["results"]) for page in pages] == [4, 1]


def test_the_manuals_agent_remembers_in_its_next_conversation(live, llm, user, monkeypatch, capsys):
    code = example("python", "import os")
    env = {"KEEPWELL_URL": live.url, "KEEPWELL_API_KEY": live.first_key, "OPENAI_BASE_URL": llm.url}
    for name, value in (env | {"OPENAI_API_KEY": "unused", "MODEL": "scripted"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr("sys.argv", ["agent.py", user])
    llm.will("Noted.", "In Lisbon.")

    def talk(line):
        # In this process, since importing `openai` takes seconds.
        monkeypatch.setattr("sys.stdin", io.StringIO(line))
        exec(code, script := {})
        with script["keepwell"], script["llm"]:
            return capsys.readouterr().out

    assert talk("I live in Lisbon.\n") == "Noted.\n"
    assert talk("Where do I live?\n") == "In Lisbon.\n"
    assert ["Lisbon" in request.system for request in llm.requests] == [False, True]
