"""The replies that a page's handler can return. `responses` converts them to HTTP."""

from dataclasses import dataclass, field
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase


@dataclass(frozen=True)
class Render:
    """Renders a template as a whole page. Template names are relative to `dashboard/`."""

    template: str
    context: dict[str, Any] = field(default_factory=dict)


class Fragment(Render):
    """Renders a fragment that htmx swaps into the page that asked for it."""


class Dialog(Render):
    """Renders a dialog that opens over the page that asked for it. Its heading must have the id `dialog-title`."""


@dataclass(frozen=True)
class Done:
    """Redirects to `to`, or else reloads the page, and shows `message` there."""

    message: str = ""
    to: str | None = None
    level: int = messages.SUCCESS


@dataclass
class ConfirmationRequired(Exception):
    """`Visit.confirm` raises this to stop an action and ask the person to confirm it."""

    title: str
    detail: str
    button: str
    typed: str
    """The text that the person must type to confirm, if any."""
    options: dict[str, str]
    """Maps the field name of each checkbox to its label."""


Reply = Render | Done | HttpResponseBase
