"""The choice of the LLM that extracts a project's memories. Its API key is never sent back to the browser."""

from typing import Literal

from django.db import transaction
from pydantic import Field

from keepwell.core.actor import Role
from keepwell.core.errors import Invalid
from keepwell.core.shapes import JsonObject, parse
from keepwell.interfaces.dashboard.forms import Editing, changed_meanwhile
from keepwell.interfaces.dashboard.replies import Done, Render
from keepwell.interfaces.dashboard.routing import action, page
from keepwell.interfaces.dashboard.visits import Visit
from keepwell.workspaces.projects import llm
from keepwell.workspaces.projects.llm import NewLlm
from keepwell.workspaces.projects.models import Project


class LlmForm(Editing):
    source: Literal["server", "project", "none"]
    url: str | None = None
    model: str | None = None
    api_key: str | None = Field(None, repr=False)
    remove_key: bool = False
    instructions: str = ""


@page("settings/llm", Role.ADMIN)
def llm_settings(visit: Visit) -> Render:
    current = llm.show_llm(visit.actor)
    return Render(
        "settings/llm.html", {"llm": current, "now": current.model_dump(), "most": llm.INSTRUCTION_CHARACTERS}
    )


@action("settings/llm/save", Role.ADMIN)
@transaction.atomic
def save_llm(visit: Visit, form: LlmForm) -> Done:
    """This asks for no confirmation, since the dialog would carry the API key back to the browser."""
    Project.objects.select_for_update(no_key=True).get(id=visit.project.id)
    # Any concurrent change is a conflict, since a key that was typed for one address must not go to another.
    if form.shown not in (None, llm.show_llm(visit.actor).model_dump()):
        raise changed_meanwhile()
    llm.set_llm(visit.actor, parse(NewLlm, _endpoint(visit, form) | {"instructions": form.instructions}))
    return Done("The choice of LLM is saved.")


@action("settings/llm/reset", Role.ADMIN)
def reset_llm(visit: Visit) -> Done:
    detail = "The project’s endpoint, key and instructions are forgotten. The server’s LLM is used, if it has one."
    visit.confirm("Go back to the server’s default?", detail, button="Reset")
    llm.reset_llm(visit.actor)
    return Done("The project follows the server’s default again.")


def _endpoint(visit: Visit, form: LlmForm) -> JsonObject:
    if form.source == "server":
        return {}
    if form.source == "none":
        return llm.show_llm(visit.actor).model_dump(include={"url", "model"}) | {"enabled": False}
    if not (form.url and form.model):
        raise Invalid("Your own endpoint needs an address and a model.")
    endpoint: JsonObject = {"url": form.url, "model": form.model}
    if form.api_key or form.remove_key:
        endpoint["api_key"] = form.api_key
    return endpoint
