"""Which LLM a project uses, and what becomes of its key."""

import pytest

from keepwell.core.errors import KeepwellError
from keepwell.language.inference.chat import Prompt, Usage
from keepwell.workspaces.projects.llm import llm_for
from keepwell.workspaces.projects.models import LlmChoice


@pytest.fixture
def own(admin, other_llm, settings):
    """The project's own endpoint, on a server that allows private ones."""
    settings.LLM_ALLOW_PRIVATE_URLS = True
    admin.put("/llm", {"url": other_llm.url, "model": "own", "api_key": "key-of-the-project"})
    return other_llm


def call(caller):
    llm_for(caller.actor).chat.write(Prompt("greeting", "Greet."), [], usage=Usage())


def key_sent(server):
    return server.requests[-1].headers["Authorization"]


def test_without_any_llm_there_is_none(admin):
    assert admin.put("/llm", {"instructions": "Skip health."})["source"] == "none"
    assert llm_for(admin.actor) is None


def test_a_project_can_instruct_the_servers_llm_or_opt_out_and_come_back(admin, outsider, llm):
    shown = admin.put("/llm", {"instructions": "Skip health."})
    call(admin)

    assert (shown["source"], shown["url"], key_sent(llm)) == ("server", None, "Bearer key-of-the-server")
    assert (llm_for(admin.actor).instructions, llm_for(outsider.actor).instructions) == ("Skip health.", "")
    admin.put("/llm", {"enabled": False})
    assert llm_for(admin.actor) is None
    assert admin.delete("/llm")["source"] == "server"
    assert [event["event"] for event in admin.all("/audit")][:3] == ["llm.reset", "llm.changed", "llm.changed"]


def test_a_projects_key_is_sent_to_its_endpoint_and_appears_nowhere_else(team, admin, llm, own):
    call(admin)

    assert (key_sent(own), own.requests[0].body["model"], llm.requests) == ("Bearer key-of-the-project", "own", [])
    assert admin.get("/llm")["has_api_key"]
    stored = bytes(LlmChoice.objects.get(project=team.project).sealed_key)
    assert "key-of" not in repr([stored, admin.get("/llm"), admin.all("/audit"), llm_for(admin.actor).chat.endpoint])


def test_a_key_stays_with_its_url_and_the_servers_never_takes_its_place(admin, llm, own):
    admin.put("/llm", {"url": f"{own.url}/", "model": "larger"})
    call(admin)
    assert key_sent(own) == "Bearer key-of-the-project"

    assert not admin.put("/llm", {"url": llm.url, "model": "larger"})["has_api_key"]
    call(admin)
    assert key_sent(llm) is None


def test_null_removes_the_key(admin, own):
    assert not admin.put("/llm", {"url": own.url, "model": "own", "api_key": None})["has_api_key"]


def test_a_key_does_not_open_beside_another_url(team, admin, llm, own):
    LlmChoice.objects.filter(project=team.project).update(url=llm.url)

    with pytest.raises(KeepwellError, match="set it again"):
        llm_for(admin.actor)


def test_a_key_does_not_open_under_another_secret(admin, own, settings):
    actor = admin.actor
    settings.SECRET_KEY = "another"

    with pytest.raises(KeepwellError, match="KEEPWELL_SECRET_KEY"):
        llm_for(actor)


def test_a_private_url_is_refused_when_set_and_again_when_used(admin, llm, own, settings):
    settings.LLM_ALLOW_PRIVATE_URLS = False

    with pytest.raises(KeepwellError, match="private address"):
        call(admin)
    assert not own.requests
    assert "private" in admin.put("/llm", {"url": own.url, "model": "own"}, expect=400)["detail"]
    admin.put("/llm", {"url": llm.url, "model": "own"})
    call(admin)
    assert len(llm.requests) == 1


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"url": "ftp://llm.invalid", "model": "m"}, "url"),
        ({"url": "http://[", "model": "m"}, "url"),
        ({"url": "https://llm.invalid:99999", "model": "m"}, "url"),
        ({"url": "https://me:hush@llm.invalid/v1", "model": "m"}, "url"),
        ({"url": "https://llm.invalid/v1?key=hush", "model": "m"}, "url"),
        ({"url": "https://llm.invalid/v1"}, "model"),
        ({"model": "m"}, "url"),
        ({"api_key": "hush"}, "url"),
        ({"url": "https://llm.invalid/v1", "model": "m", "api_key": "hush\nX: y"}, "api_key"),
        ({"instructions": "x" * 4001}, "instructions"),
    ],
)
def test_a_bad_setting_names_its_field_and_repeats_no_secret(admin, body, field):
    problem = admin.put("/llm", body, expect=400)

    assert list(problem["errors"]) == [field]
    assert "hush" not in str(problem)


@pytest.mark.parametrize(("name", "value"), [("URL", "llm:80"), ("MODEL", ""), ("API_KEY", "é"), ("WINDOW_BYTES", 9)])
def test_a_bad_server_setting_is_named(admin, llm, settings, name, value):
    setattr(settings, f"LLM_{name}", value)

    with pytest.raises(KeepwellError, match=f"KEEPWELL_LLM_{name}"):
        llm_for(admin.actor)
