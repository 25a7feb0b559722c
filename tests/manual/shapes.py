"""What each JSON or YAML example illustrates: a request is sent, a file parsed, a reply compared with a real one."""

import json
import logging
import re
import zipfile
from pathlib import Path

import httpx2

from keepwell.billing.metering.plans import all_plans
from keepwell.core.shapes import parse
from keepwell.core.yaml_files import read_yaml
from keepwell.evaluation.suites.files import read_suites
from keepwell.store.policy.rules import RuleSet
from keepwell_platform.logs import JsonFormatter
from tests.live import PATIENCE, eventually
from tests.manual.props import delivered
from tests.manual.reader import command_of

SHAPES = {}
_AUTHORIZED = '-H "Authorization: Bearer $KEEPWELL_API_KEY"'
_PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def illustrates(*names):
    return lambda check: SHAPES.update(dict.fromkeys(names, check))


def assert_like(shown, real):
    """Every member that is shown is really there, with a value of that type. `…` stands for more members."""
    assert type(shown) is type(real), (shown, real)
    if isinstance(shown, dict):
        for name in shown.keys() - {"…"}:
            assert name in real, (name, real)
            assert_like(shown[name], real[name])


@illustrates('api: {"kind"')
def a_filter(text, reader, request):
    reader.admin.search("tea", filters=json.loads(text))


@illustrates('erasure: {"retention"')
def settings(text, reader, request):
    # The page has deleted its own workspace by now.
    request.getfixturevalue("admin").patch("/settings", json.loads(text))


@illustrates('feedback: {"recall_id"')
def feedback(text, reader, request):
    reader.admin.store("Likes tea.")
    recall = reader.admin.post("/search", {"query": "tea", "user_id": "u1"})
    assert "recall_id" in json.loads(text)
    reader.admin.post("/feedback", json.loads(text) | {"recall_id": recall["recall_id"]})


@illustrates('feedback: {"situation"')
def a_search_for_procedures(text, reader, request):
    reader.admin.post("/procedures/search", json.loads(text))


@illustrates('time: {"user_id"')
def memories(text, reader, request):
    for line in text.splitlines():
        reader.admin.post("/memories", json.loads(line))
    assert reader.admin.search("contact")[0]["text"] == "Prefers phone."
    assert reader.admin.search("contact", as_of="2025-03-01")[0]["text"] == "Prefers e-mail."


@illustrates('shell: {"role"')
def a_transcript(text, reader, request):
    # The page's `keepwell ingest` has read it.
    stored = reader.admin.search("Leeds", user_id="default", include=["messages"])
    assert json.loads(text.splitlines()[0])["content"] in [one["text"] for one in stored]


@illustrates('documents: {"type"')
def a_chunks_source(text, reader, request):
    assert_like(json.loads(text), reader.replies[-1]["results"][0]["sources"][0])


@illustrates("archive: {")
def a_manifest(text, reader, request):
    reader.sh("keepwell export ana.zip --user-id ana")
    with zipfile.ZipFile("ana.zip") as archive:
        assert_like(json.loads(text), json.loads(archive.read("manifest.json")))


@illustrates('transfer: {"added"')
def an_imports_result(text, reader, request):
    shown = json.loads(text)
    real = reader.replies[-1]["result"]
    with zipfile.ZipFile("all.zip") as archive:
        files = {Path(name).stem for name in archive.namelist()}
    assert shown.keys() == real.keys()
    assert {*shown["added"], *shown["known"], *shown["left_out"]["erased"]} <= files


@illustrates('webhooks: {"id"')
def an_event(text, reader, request):
    assert_like(json.loads(text), reader.names["event"])


@illustrates('webhooks: {"event_details"')
def an_event_for_mem0(text, reader, request):
    reader.admin.patch(f"/webhooks/{reader.replies[0]['id']}", {"format": "mem0"})
    assert_like(json.loads(text), delivered(reader, "Plays chess.").json)


@illustrates('monitoring: {"time"')
def a_log_line(text, reader, request):
    shown = json.loads(text)
    caplog = request.getfixturevalue("caplog")
    caplog.set_level(logging.INFO, shown["logger"])
    caplog.handler.setFormatter(JsonFormatter())
    reader.sh(f'curl "$KEEPWELL_URL/v1/memories/{reader.admin.store("Likes tea.")["id"]}" {_AUTHORIZED}')
    line = eventually(lambda: [line for line in caplog.text.splitlines() if shown["route"] in line], seconds=10)
    assert_like(shown, json.loads(line[0]))


@illustrates("metering: default:")
def plans(text, reader, request):
    # Until the page ends, with room for one write.
    Path("plans.yaml").write_text(text.replace("writes: {included: 5_000", "writes: {included: 1"))
    request.getfixturevalue("settings").PLANS_FILE = str(Path("plans.yaml").absolute())
    assert list(all_plans()) == ["free", "pro"]


@illustrates('metering: {"status": 402')
def a_refusal(text, reader, request):
    request.getfixturevalue("settings").STRIPE_SECRET_KEY = "sk_test_unused"
    batch = {"memories": [{"text": text, "user_id": "u1"} for text in ("Likes tea.", "Plays chess.")]}
    assert_like(json.loads(text), reader.admin.post("/memories/batch", batch, expect=402))


@illustrates("policy: rules:")
def rules(text, reader, request):
    assert parse(RuleSet, read_yaml(text.encode())).rules


@illustrates("evaluation: cases:")
def a_suite(text, reader, request):
    Path("suite.yaml").write_text(text)
    assert read_suites([Path("suite.yaml")])[0].cases


@illustrates("mcp: {")
def a_hosts_configuration(text, reader, request):
    config = json.loads(reader.typed(re.sub(r"\$\{(env:KEEPWELL_API_KEY|input:keepwell-key)}", "kw_...", text)))
    server = (config.get("mcpServers") or config["servers"])["keepwell"]
    if "command" in server:
        assert (server["command"], command_of(server["args"])[1]) == ("keepwell", [])
        return
    assert server["url"].startswith(reader.typed("http://127.0.0.1:8000/"))
    headers = server["headers"] | {"Accept": "application/json, text/event-stream"}
    reply = httpx2.post(server["url"], json=_PING, headers=headers, timeout=PATIENCE, trust_env=False)
    assert (reply.status_code, '"result"' in reply.text) == (200, True), reply.text
