"""Mem0's ping, and its project settings, of which we have only the instructions for extraction."""

from keepwell.core.actor import Actor, Role
from keepwell.core.shapes import JsonObject
from keepwell.interfaces.mem0.adding import NO_CATEGORIES, Instructions
from keepwell.interfaces.mem0.options import Options, unknown_fields
from keepwell.interfaces.mem0.routing import route
from keepwell.workspaces.projects import llm

_PROJECT = "/api/v1/orgs/organizations/{org_id}/projects/{project_id}/"
_NO_LLM = "Saved, but they take effect only once the project has an LLM: it now extracts without one."


class Fields(Options):
    fields: str = ""


class Change(Options):
    unsupported = Options.unsupported | {
        "agent_custom_instructions": "use custom_instructions",
        "custom_categories": NO_CATEGORIES,
        "multilingual": "the languages depend on the embedder and the LLM",
        "decay": "recency is always part of the ranking",
        **dict.fromkeys(["memory_depth", "usecase_setting", "retrieval_criteria"], "use custom_instructions"),
    }

    custom_instructions: Instructions | None = None


@route("GET /v1/ping/", Role.READER)
def ping(actor: Actor) -> JsonObject:
    """Gives no e-mail address, since the clients would send it to Mem0's telemetry."""
    return {"status": "ok", "org_id": actor.workspace_id, "project_id": actor.project_id, "user_email": None}


@route(f"GET {_PROJECT}", Role.ADMIN)
def get_project(actor: Actor, query: Fields) -> JsonObject:
    settings: JsonObject = {name: None for name in Change.unsupported if name != "output_format"}
    settings["custom_instructions"] = llm.show_llm(actor).instructions or None
    wanted = query.fields.split(",") if query.fields else list(settings)
    return {name: settings.get(name) for name in wanted} | {"warnings": unknown_fields(wanted, settings)}


@route(f"PATCH {_PROJECT}", Role.ADMIN)
def change_project(actor: Actor, body: Change) -> JsonObject:
    instructions = body.custom_instructions
    changed = llm.show_llm(actor) if instructions is None else llm.set_instructions(actor, instructions)
    if instructions is None:
        message = "Nothing was changed."
    elif changed.instructions and changed.source == "none":
        message = _NO_LLM
    else:
        message = "Project updated."
    return {"message": message, "custom_instructions": changed.instructions or None}
