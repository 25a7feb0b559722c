"""Opens the API client for a command, and works out which scope the command is about."""

from collections.abc import Callable
from typing import Any, cast

import click
import httpx2

from keepwell.client import Keepwell
from keepwell.client.fields import Scope
from keepwell.core.errors import Unavailable
from keepwell.core.scope import ID_NAMES
from keepwell_platform.cli.shell.connection import Connection, find
from keepwell_platform.cli.shell.local_transport import LocalTransport

DEFAULT_USER = "default"


class _Text(click.types.StringParamType):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # An unset shell variable must not stand for the default, least of all in `forget`.
        if not value.strip():
            self.fail("it is empty.", param, ctx)
        try:
            value.encode()
        except UnicodeError:
            self.fail("it is not UTF-8.", param, ctx)
        return value


TEXT = _Text()
_SCOPE_OPTIONS = (
    click.option("--user-id", type=TEXT, metavar="ID", help="This user's."),
    click.option("--agent-id", type=TEXT, metavar="ID", help="This agent's."),
    click.option("--run-id", type=TEXT, metavar="ID", help="This run's."),
    click.option("--shared", type=click.Choice(["project", "workspace"]), help="Everyone's, instead of any id."),
)


def scope_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_SCOPE_OPTIONS):
        command = option(command)
    return command


def connect(
    connection: Connection | None = None, *, timeout: float = 120, retries: int = 2, local: LocalTransport | None = None
) -> Keepwell:
    """Returns a client that is closed when the command ends."""
    connection = connection or find()
    context = click.get_current_context()
    http = context.with_resource(httpx2.Client(transport=local or LocalTransport())) if connection.local else None
    client = Keepwell(url=connection.url, api_key=connection.key, timeout=timeout, retries=retries, http_client=http)
    return context.with_resource(client)


def whoami(client: Keepwell) -> dict[str, Any]:
    identity: dict[str, Any] = client.request("GET", "/v1/whoami")
    if "key_id" not in identity:
        raise Unavailable(f"The server at {client.url} is not Keepwell; check KEEPWELL_URL.", code="unexpected_reply")
    return identity


def pop_scope_options(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the scope's options from `options`, and returns those that were given."""
    named = {}
    for name in (*ID_NAMES, "shared"):
        value = options.pop(name)
        if value:
            named[name] = value
    return named


def scope_of(client: Keepwell, options: dict[str, Any]) -> Scope:
    """Returns the scope that the options name, or else the default user, with the ids that the key is bound to."""
    named = pop_scope_options(options)
    bound = whoami(client)["bound"]
    if not named:
        return cast(Scope, {"user_id": DEFAULT_USER} | bound)
    return cast(Scope, named if "shared" in named else bound | named)


def describe(scope: Scope | dict[str, Any]) -> str:
    return ", ".join(
        f"everyone in the {value}" if name == "shared" else f"{name.removesuffix('_id')} {value}"
        for name, value in scope.items()
    )
