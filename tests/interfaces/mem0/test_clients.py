"""Mem0's own Python clients."""

import asyncio
import inspect
from uuid import UUID, uuid4

import httpx
import pytest
from django.core.handlers.wsgi import WSGIHandler

from keepwell.interfaces.webhooks import sending
from tests.interfaces.mem0.calling import Mem0, texts
from tests.interfaces.mem0.library import new_sdk  # noqa: F401  (a fixture)
from tests.interfaces.webhooks.receivers import new_receiver  # noqa: F401  (a fixture)

CANADA = "The customer requires all inference to remain in Canada."
ANA = {"user_id": "ana"}


@pytest.fixture(scope="module")
def key(live):
    return live.make_key("default", uuid4().hex, "--role", "admin")


@pytest.mark.parametrize("kind", ["MemoryClient", "AsyncMemoryClient"])
def test_an_application_moves_by_setting_its_host(sdk, live, key, kind):
    from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions
    from mem0.exceptions import MemoryNotFoundError, ValidationError

    with pytest.raises(ValueError, match="key"):
        getattr(sdk, kind)(api_key="m0-wrong", host=f"{live.url}/mem0")
    client = getattr(sdk, kind)(api_key=key, host=f"{live.url}/mem0/")

    with asyncio.Runner() as runner:

        def done(reply):
            return runner.run(reply) if inspect.iscoroutine(reply) else reply

        memory_id = done(client.add(CANADA, infer=False, metadata={"old": True}, **ANA))["results"][0]["id"]
        assert live.call("GET", f"/v1/memories/{memory_id}", key=key).json["text"] == CANADA
        receipt = done(client.add("I live in Cork.", AddMemoryOptions(filters={"user_id": "a/b", "app_id": "shop"})))
        [fact] = live.call("GET", f"/mem0/v1/event/{receipt['event_id']}/?wait=60", key=key).json["results"]
        found = done(client.search("Where may customer data be processed?", filters={"user_id": "*"}))
        assert found["results"][0]["id"] == memory_id
        assert done(client.search("Cork", filters={"app_id": "shop"}, as_of="2020-01-01"))["results"] == []
        page = done(client.get_all(filters={"OR": [ANA, {"app_id": "shop"}]}, page=2, page_size=1))
        assert (page["count"], texts(page["results"])) == (2, [CANADA])

        assert done(client.update(fact["id"], text="Lives in Cobh.", expiration_date=None))["app_id"] == "shop"
        done(client.batch_update([{"memory_id": fact["id"], "text": "Lives in Bray."}]))
        assert done(client.get(fact["id"]))["memory"] == "Lives in Bray."
        assert [one["event"] for one in done(client.history(fact["id"]))] == ["ADD", "UPDATE", "UPDATE"]
        assert done(client.feedback(memory_id, "positive", "It helped."))["feedback_reason"] == "It helped."

        done(client.project.update(custom_instructions=kind))
        assert done(client.project.get(fields=["custom_instructions", "decay"]))["custom_instructions"] == kind
        with pytest.raises(MemoryNotFoundError, match=r"^Keepwell does not offer"):
            done(client.get_summary(ANA))
        with pytest.raises(ValidationError, match=r"^Name a user_id"):
            done(client.delete_all(user_id=None))

        assert done(client.delete_all(DeleteAllMemoryOptions(filters=ANA), metadata={"old": True}))["deleted"] == 1
        done(client.delete_users(user_id="a/b"))
        said = [{"role": "user", "content": text} for text in "abc"]
        first, second, _ = done(client.add(said, infer=False, agent_id="chef", run_id="r1", **ANA))["results"]
        done(client.delete(first["id"]))
        done(client.batch_delete([{"memory_id": second["id"]}]))
        assert [one["total_memories"] for one in done(client.users())["results"]] == [1, 1, 1]
        done(client.reset())
        assert done(client.users())["count"] == 0
        done(client.async_client.aclose() if kind.startswith("Async") else client.client.close())


def test_a_webhook_made_by_the_client_is_told_in_mem0s_format(sdk, team, admin, new_receiver, settings):  # noqa: F811
    # In this process, where a receiver on loopback can be allowed.
    settings.WEBHOOK_ALLOW_PRIVATE_URLS, receiver = True, new_receiver()
    inside = httpx.Client(transport=httpx.WSGITransport(WSGIHandler()))
    client = sdk.MemoryClient(api_key=admin.secret, host="http://127.0.0.1/mem0", client=inside)
    ours = admin.post("/webhooks", {"url": receiver.url, "events": ["memory.deleted"]})

    hook_id = client.create_webhook(receiver.url, "crm", client.project_id, ["memory_delete"])["webhook_id"]
    client.update_webhook(hook_id, event_types=["memory_add"])
    [added] = client.add("Likes tea.", infer=False, **ANA)["results"]
    sending.send_due(team.project.workspace_id, UUID(hook_id))

    details = {"id": added["id"], "event": "ADD", "data": {"memory": "Likes tea."}}
    assert [request.json for request in receiver.requests] == [{"event_details": details}]
    [listed] = client.get_webhooks(client.project_id)
    assert (listed["name"], listed["event_types"], listed["is_active"]) == ("crm", ["memory_add"], True)
    client.delete_webhook(hook_id)
    Mem0(admin).call("DELETE", f"/api/v1/webhooks/{ours['id']}/", expect=404)
    assert [one["id"] for one in admin.all("/webhooks")] == [ours["id"]]
