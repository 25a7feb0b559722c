"""A bad archive is undone like any other source."""

from tests.callers import texts
from tests.lifecycle.transfer.projects import ANA, RUN, load
from tests.lifecycle.undo.asking import key_of, undo

LISTS = ("/documents", "/record/tasks", "/record/handoffs")


def test_all_that_it_brought_goes_and_what_it_replaced_holds_again(source, team, admin):
    admin.store("Lives in Bergen.", key="city", timestamp="2019-01-01", origin="user", **ANA)
    admin.say("Hello there.", infer=False, conversation_id="own", **ANA)
    importer = team.key("admin")
    added = load(importer, source.archive)["added"]
    [operation] = [one for one in admin.all("/operations") if one["kind"] == "import_archive"]
    assert all(map(admin.all, LISTS))
    by_key = admin.post("/undos/preview", key_of(importer))

    undone = undo(admin, operation_id=operation["id"])

    assert texts(admin.memories()) == ["Lives in Bergen."]
    assert admin.memories(status="pending") == admin.all("/reviews") == []
    assert not any(map(admin.all, LISTS))
    admin.get("/runs/state", expect=404, **RUN)
    assert by_key["counts"] == undone["result"]["counts"]
    assert undone["counts"]["messages"] == added["messages"]
    assert texts(admin.search("ferry", include=["messages", "documents"], rerank=False, **ANA)) == ["Hello there."]
    assert admin.get("/ledger/verify")["intact"]
