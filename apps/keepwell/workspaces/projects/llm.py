"""Which LLM a project uses: its own, the server's, or none."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal
from uuid import UUID

from django.conf import settings
from django.db import transaction
from pydantic import AfterValidator, BaseModel, Field

from keepwell.core.actor import Actor
from keepwell.core.crypto import seal, unseal
from keepwell.core.errors import Invalid
from keepwell.core.outbound_http import names_private_address
from keepwell.core.shapes import Flag, Name, Shape
from keepwell.language.inference.chat import Chat, ChatEndpoint, LlmFailed, completions_url
from keepwell.workspaces.audit import log
from keepwell.workspaces.projects import access
from keepwell.workspaces.projects.models import LlmChoice, Project

INSTRUCTION_CHARACTERS = 4_000
SMALLEST_WINDOW = 500


def _plain_address(url: str) -> str:
    parts = completions_url(url)
    if parts.userinfo or parts.query or parts.fragment:
        # The URL is shown and audited, so it is no place for a secret.
        raise ValueError("must have no user, password, query or fragment; send the key as api_key")
    return str(parts).removesuffix("/chat/completions")


def _header_safe(key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key.strip()):
        raise ValueError("must be printable ASCII without spaces")
    return key.strip()


class NewLlm(Shape):
    enabled: Flag = True
    """False keeps the project's text from every LLM, the server's too."""
    url: Annotated[str, Field(max_length=2_000), AfterValidator(_plain_address)] | None = None
    """The base URL of the project's own OpenAI-compatible endpoint. Without one, the server's is used."""
    model: Name | None = None
    api_key: Annotated[str, Field(max_length=8_000), AfterValidator(_header_safe)] | None = Field(None, repr=False)
    """Left out, the stored key stays as long as `url` does. Null removes it."""
    instructions: Annotated[str, Field(max_length=INSTRUCTION_CHARACTERS)] = ""
    """What to keep and what to leave, added to the extraction prompt."""


class ShownLlm(BaseModel):
    source: Literal["project", "server", "none"]
    """Whose endpoint is in use."""
    enabled: bool
    url: str | None
    """The project's own. The server's is not shown."""
    model: str | None
    server_model: str | None
    has_api_key: bool
    instructions: str
    access_ended: bool
    """Whoever set the project's endpoint has lost access. Nothing is sent to it until an admin sets it again."""


@dataclass(frozen=True)
class ProjectLlm:
    chat: Chat
    instructions: str
    metered: bool
    """The server's LLM is metered. A project pays for its own elsewhere."""


def llm_for(actor: Actor) -> ProjectLlm | None:
    """Raises `LlmFailed` for an LLM that is set but unusable, so that nobody falls back without saying so."""
    choice = _choice(actor)
    source = _source(choice)
    if source == "none":
        return None
    endpoint = _own_endpoint(choice) if source == "project" else server_endpoint()
    return ProjectLlm(Chat(endpoint), choice.instructions, metered=source == "server")


def uses_servers_llm(actor: Actor) -> bool:
    return _source(_choice(actor)) == "server"


def show_llm(actor: Actor) -> ShownLlm:
    actor.require_whole_project("Reading the project's LLM")
    choice = _choice(actor)
    return ShownLlm(
        source=_source(choice),
        enabled=choice.enabled,
        url=choice.url or None,
        model=choice.model or None,
        server_model=settings.LLM_MODEL if settings.LLM_URL else None,
        has_api_key=bool(choice.sealed_key),
        instructions=choice.instructions,
        access_ended=access.has_ended(choice.set_by),
    )


@transaction.atomic
def set_llm(actor: Actor, new: NewLlm, *, take_over: bool = True) -> ShownLlm:
    """With `take_over`, an endpoint that has stopped because someone lost access becomes the actor's."""
    actor.require_whole_project("Changing the project's LLM")
    _require_usable(new)
    Project.objects.select_for_update(no_key=True).get(id=actor.project_id)
    old = _choice(actor)
    choice = LlmChoice(
        project_id=actor.project_id,
        enabled=new.enabled,
        url=new.url or "",
        model=new.model or "",
        instructions=new.instructions,
    )
    if new.api_key:
        choice.sealed_key = seal(new.api_key, purpose=_purpose(choice))
    elif "api_key" not in new.model_fields_set and choice.url == old.url:
        choice.sealed_key = old.sealed_key
    choice.set_by = _set_by(actor, old, new, take_over=take_over)
    choice.save()
    log.record(
        actor,
        "llm.changed",
        **new.model_dump(include={"enabled", "url", "model"}),
        api_key_changed=bytes(choice.sealed_key) != bytes(old.sealed_key),
        instructions_changed=choice.instructions != old.instructions,
    )
    return show_llm(actor)


@transaction.atomic
def set_instructions(actor: Actor, instructions: str) -> ShownLlm:
    """Leaves the endpoint as it is."""
    Project.objects.select_for_update(no_key=True).get(id=actor.project_id)
    old = show_llm(actor)
    new = NewLlm(enabled=old.enabled, url=old.url, model=old.model, instructions=instructions)
    return set_llm(actor, new, take_over=False)


@transaction.atomic
def reset_llm(actor: Actor) -> ShownLlm:
    actor.require_whole_project("Changing the project's LLM")
    deleted, _ = LlmChoice.objects.filter(project_id=actor.project_id).delete()
    if deleted:
        log.record(actor, "llm.reset")
    return show_llm(actor)


def copy_llm(source: Actor, target: Actor) -> None:
    """Copies one project's LLM to another, which must have chosen none."""
    source.require_whole_project("Reading the project's LLM")
    choice = _choice(source)
    key = _own_endpoint(choice).key if _source(choice) == "project" else ""
    choice.project_id = target.project_id
    choice.sealed_key = seal(key, purpose=_purpose(choice)) if key else b""
    choice.save(force_insert=True)


def _choice(actor: Actor) -> LlmChoice:
    return LlmChoice.objects.filter(project_id=actor.project_id).first() or LlmChoice(project_id=actor.project_id)


def _source(choice: LlmChoice) -> Literal["project", "server", "none"]:
    if not choice.enabled:
        return "none"
    if choice.url:
        return "project"
    return "server" if settings.LLM_URL else "none"


def _set_by(actor: Actor, old: LlmChoice, new: NewLlm, *, take_over: bool) -> list[UUID]:
    if not new.url:
        return []
    if new.url != old.url or (take_over and new.enabled and access.has_ended(old.set_by)):
        return access.key_ids_of(actor)
    # Whoever owns the account behind an API key can often read its requests.
    return list({*old.set_by, *access.key_ids_of(actor)}) if new.api_key else old.set_by


def _purpose(choice: LlmChoice) -> str:
    return f"llm {choice.project_id} {choice.url}"


def _require_usable(new: NewLlm) -> None:
    if not new.url:
        if new.model or new.api_key:
            raise Invalid.field("url", "is needed with a model or an api_key")
        return
    if not new.model:
        raise Invalid.field("model", "is needed with a url")
    if _public_only(new.url) and names_private_address(completions_url(new.url)):
        raise Invalid.field("url", "is a private address, which needs KEEPWELL_LLM_ALLOW_PRIVATE_URLS on the server")


def _public_only(url: str) -> bool:
    try:
        operators = completions_url(url) == completions_url(settings.LLM_URL)
    except ValueError:
        operators = False
    return not (operators or settings.LLM_ALLOW_PRIVATE_URLS)


def _own_endpoint(choice: LlmChoice) -> ChatEndpoint:
    if access.has_ended(choice.set_by):
        raise LlmFailed(
            "The person or key that set the project's LLM has lost access, so nothing is sent to it. "
            "An admin can check its address and key, and set it again.",
            code="llm_access_ended",
        )
    key = unseal(bytes(choice.sealed_key), purpose=_purpose(choice)) if choice.sealed_key else ""
    if key is None:
        raise _misconfigured("The project's LLM key cannot be decrypted with this KEEPWELL_SECRET_KEY: set it again.")
    return _endpoint(choice.url, choice.model, key, public_only=_public_only(choice.url))


def server_endpoint() -> ChatEndpoint:
    try:
        completions_url(settings.LLM_URL)
    except ValueError as error:
        raise _misconfigured(f"KEEPWELL_LLM_URL {error}.") from None
    if not settings.LLM_MODEL:
        raise _misconfigured("KEEPWELL_LLM_URL is set, so KEEPWELL_LLM_MODEL must name a model.")
    key = settings.LLM_API_KEY.strip()
    if not re.fullmatch(r"[ -~]*", key):
        raise _misconfigured("KEEPWELL_LLM_API_KEY holds a character that an HTTP header cannot carry.")
    return _endpoint(settings.LLM_URL, settings.LLM_MODEL, key, public_only=False)


def _endpoint(url: str, model: str, key: str, *, public_only: bool) -> ChatEndpoint:
    if settings.LLM_TIMEOUT <= 0 or settings.LLM_OUTPUT_TOKENS <= 0:
        raise _misconfigured("KEEPWELL_LLM_TIMEOUT and KEEPWELL_LLM_OUTPUT_TOKENS must be above zero.")
    if settings.LLM_WINDOW_BYTES < SMALLEST_WINDOW:
        raise _misconfigured(f"KEEPWELL_LLM_WINDOW_BYTES must be at least {SMALLEST_WINDOW}.")
    return ChatEndpoint(
        url=url,
        model=model,
        key=key,
        public_only=public_only,
        timeout=settings.LLM_TIMEOUT,
        output_tokens=settings.LLM_OUTPUT_TOKENS,
        window=settings.LLM_WINDOW_BYTES,
    )


def _misconfigured(detail: str) -> LlmFailed:
    return LlmFailed(detail, code="llm_misconfigured")
