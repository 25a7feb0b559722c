"""Today's API, commands, client, tools and migrations keep what each release promised."""

import json

import pytest

from tests.releases import surface
from tests.releases.compatibility import CHECKS
from tests.releases.contents import RELEASES


def frozen(release, part):
    return json.loads((release / f"{part}.json").read_text())


@pytest.mark.parametrize("part", CHECKS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_nothing_that_was_released_is_broken(release, part):
    assert frozen(release, part)
    assert list(CHECKS[part](frozen(release, part), surface.PARTS[part]())) == []


def problems_after(part, place, value):
    """What the check says of the first release, once the value at `place` is replaced, or with None removed."""
    old = frozen(RELEASES[0], part)
    if part == "openapi":
        old["paths"] = {path: old["paths"][path] for path in ("/v1/search", "/v1/memories", "/v1/feedback", "/v1/keys")}
    node = new = json.loads(json.dumps(old))
    *steps, last = (int(step) if step.isdigit() and len(step) == 1 else step for step in place.split("|"))
    for step in steps:
        node = node[step]
    if value is None:
        del node[last]
    else:
        node[last] = value(node.get(last)) if callable(value) else value
    return list(CHECKS[part](old, new))


FEEDBACK, SHOWN = "components|schemas|NewFeedback", "components|schemas|ShownKey"
LISTING = "paths|/v1/memories|get"
NEW_PARAMETER = {"in": "query", "name": "new", "schema": {"type": "string"}}


@pytest.mark.parametrize(
    ("part", "place", "value", "problem"),
    [
        ("openapi", "paths|/v1/search", None, "POST /v1/search was removed"),
        ("openapi", f"{LISTING}|responses|200", None, "GET /v1/memories 200 was removed"),
        ("openapi", f"{LISTING}|parameters", [], "GET /v1/memories.query.user_id was removed"),
        ("openapi", f"{LISTING}|parameters|0", NEW_PARAMETER | {"required": True}, "query.new is newly required"),
        ("openapi", f"{FEEDBACK}|properties|reason", None, "POST /v1/feedback body.reason was removed"),
        ("openapi", f"{FEEDBACK}|properties|reward", {"type": "string"}, "body.reward is no longer number"),
        ("openapi", f"{FEEDBACK}|properties|signal|enum", ["wrong"], "body.signal lost the value 'helpful'"),
        ("openapi", f"{FEEDBACK}|properties|reward|anyOf|0|maximum", 0.5, "body.reward has a tighter maximum"),
        ("openapi", f"{FEEDBACK}|required", ["signal", "reason"], "body.reason is newly required"),
        ("openapi", f"{SHOWN}|properties|role", None, "GET /v1/keys 200.results[].role was removed"),
        ("openapi", f"{SHOWN}|properties|namespaces|type", ["array", "null"], "namespaces may now be null"),
        ("openapi", f"{SHOWN}|properties|namespaces|items", {"type": "integer"}, "namespaces[] is no longer string"),
        ("openapi", f"{SHOWN}|required", [], "role may now be missing"),
        ("commands", "keepwell keys create", None, "keepwell keys create was removed"),
        ("commands", "keepwell up|parameters|--port", None, "keepwell up --port was removed"),
        ("commands", "keepwell up|parameters|--port|type", "flag", "keepwell up --port was retyped"),
        ("commands", "keepwell up|parameters|--new", {"required": True}, "keepwell up --new is newly required"),
        ("commands", "keepwell keys create|parameters|--role|choices", ["agent"], "--role lost the value 'admin'"),
        ("client", "memories.add", None, "memories.add was removed"),
        ("client", "Keepwell.search|parameters|user_id", None, "Keepwell.search user_id was removed"),
        ("client", "Keepwell.search|positional", [], "Keepwell.search takes other positional arguments"),
        ("client", "replies.Memory|parameters|text", None, "replies.Memory text was removed"),
        ("tools", "recall", None, "recall was removed"),
        ("tools", "recall|input|properties|query", None, "recall input.query was removed"),
        ("tools", "recall|input|required", ["query", "limit"], "recall input.limit is newly required"),
        ("tools", "recall|output|properties", {}, "was removed"),
        ("migrations", "memories.0001_initial", "0" * 64, "memories.0001_initial was edited"),
        ("migrations", "memories.0001_initial", None, "memories.0001_initial was removed"),
    ],
)
def test_the_check_names_each_kind_of_break(part, place, value, problem):
    found = problems_after(part, place, value)

    assert any(one.endswith(problem) for one in found), found


@pytest.mark.parametrize(
    ("part", "place", "value"),
    [
        ("openapi", f"{LISTING}|parameters", lambda parameters: [NEW_PARAMETER, *parameters]),
        ("openapi", f"{FEEDBACK}|properties|signal|enum", lambda values: [*values, "new"]),
        ("openapi", f"{FEEDBACK}|properties|reward|anyOf|0|maximum", 2),
        ("openapi", f"{SHOWN}|properties|new", {"type": "string"}),
        ("commands", "keepwell up|parameters|--new", {"required": False}),
        ("migrations", "memories.9999_new", "0" * 64),
    ],
)
def test_the_check_allows_additions(part, place, value):
    assert problems_after(part, place, value) == []
