"""Routes for a project's LLM."""

from keepwell.core.actor import Actor, Role
from keepwell.interfaces.api.routing import route
from keepwell.workspaces.projects import llm
from keepwell.workspaces.projects.llm import NewLlm, ShownLlm

EXAMPLE = {"url": "https://llm.example.com/v1", "model": "small", "api_key": "...", "instructions": "Skip health."}


@route("GET /llm", Role.ADMIN, {200: ShownLlm})
def get_llm(actor: Actor) -> ShownLlm:
    """Read which LLM the project uses. Its key is never shown."""
    return llm.show_llm(actor)


@route("PUT /llm", Role.ADMIN, {200: ShownLlm}, example=EXAMPLE)
def set_llm(actor: Actor, body: NewLlm) -> ShownLlm:
    """Give the project its own LLM or its own instructions, or turn the LLM off for it."""
    return llm.set_llm(actor, body)


@route("DELETE /llm", Role.ADMIN, {200: ShownLlm})
def reset_llm(actor: Actor) -> ShownLlm:
    """Forget the project's LLM, key and instructions, and go back to the server's default."""
    return llm.reset_llm(actor)
