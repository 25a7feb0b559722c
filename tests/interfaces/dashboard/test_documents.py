"""The pages for documents."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from keepwell.core import limits
from tests.interfaces.dashboard.visitors import Visitor, text_of

FERRY = {"id": "a/ferry.md", "user_id": "u1"}


@pytest.fixture
def member(team):
    return Visitor(team, "member")


def test_an_uploaded_file_can_be_read_searched_downloaded_and_deleted(member, agent):
    sent = b"# Winter\r\n\r\nThe last ferry leaves at 18:40."
    which = {"id": "ferry.md", "user_id": "u1"}

    page = member.send("add_document", file=SimpleUploadedFile("ferry.md", sent), user_id="u1", title="Crossings")

    assert "The last ferry leaves at 18:40." in text_of(page.table)
    assert agent.search("last ferry", include=["documents"])[0]["document_id"] == "ferry.md"
    assert member.client.get(member.url("document_original"), which).getvalue() == sent
    assert "ferry.md" in text_of(member.open("documents", q="CROSS").table)
    assert "No document matches" in text_of(member.open("documents", q="%"))
    assert "No documents yet" in text_of(member.send("delete_document", **which, confirmed="yes"))


def test_a_documents_page_shows_how_it_was_read(member):
    file = SimpleUploadedFile("ports.txt", "Ports\nŁódź has none.".encode("cp1250"))

    page = member.send("add_document", file=file, user_id="u1", encoding="windows-1250")

    assert "Encoding cp1250 A line as read Łódź has none." in text_of(page)


def test_a_new_version_keeps_the_metadata_and_the_old_one_stays_readable(member, agent):
    agent.put("/documents/a/ferry.md", {"user_id": "u1", "text": "It leaves at six.", "metadata": {"port": "Cobh"}})

    member.send("replace_document", **FERRY, text="It leaves at seven.")

    assert agent.get("/documents/a/ferry.md", user_id="u1")["metadata"] == {"port": "Cobh"}
    assert [link.text for link in member.open("document_versions", **FERRY).table("a")] == ["Version 2", "Version 1"]
    assert "at six" in text_of(member.open("document", **FERRY, version=1).table)
    assert "nothing changed" in text_of(member.send("replace_document", **FERRY, text="It leaves at seven."))


def test_an_upload_shows_its_progress_while_it_waits(member, paused):
    assert "Waiting for a worker" in text_of(member.send("add_document", **FERRY, text="It leaves at six."))
    assert "a/ferry.md" in text_of(member.open("documents").table)


def test_a_file_that_cannot_be_read_says_why(member, agent):
    page = member.send("add_document", file=SimpleUploadedFile("broken.pdf", b"%PDF-1.7 cut"), user_id="u1")

    assert agent.all("/operations")[0]["error"]["detail"] in page.select_one("section .error").text


@pytest.mark.parametrize(
    ("sent", "status", "told"),
    [
        (FERRY, 400, "Choose a file or paste"),
        ({"user_id": "u1", "text": "Words."}, 400, "a name"),
        ({"id": "x", "text": "Words."}, 400, "Name a user"),
        ({"id": "x", "text": "Words.", "shared": "project"}, 403, "admin"),
        ({"user_id": "u1", "file": SimpleUploadedFile("big.txt", b"x" * 101)}, 413, "the limit is 100"),
    ],
)
def test_a_bad_upload_is_explained(member, monkeypatch, sent, status, told):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)

    assert told in text_of(member.send("add_document", **sent, expect=status).main)
