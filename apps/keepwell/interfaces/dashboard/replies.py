"""What a page's handler can answer."""

from dataclasses import dataclass, field
from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase


@dataclass(frozen=True)
class View:
    """A whole page. Templates are named from `dashboard/`."""

    template: str
    context: dict[str, Any] = field(default_factory=dict)


class Part(View):
    """A piece that htmx puts into the page that asked for it."""


class Dialog(View):
    """A piece that opens over the page that asked for it. Its heading has the id `dialog-title`."""


@dataclass(frozen=True)
class Done:
    """Goes to another page, or loads the same one again, and says there what happened."""

    message: str = ""
    to: str | None = None
    level: int = messages.SUCCESS


@dataclass
class Question(Exception):
    """Stops an action, to ask whether it is meant."""

    title: str
    detail: str
    button: str
    typed: str
    options: dict[str, str]
    """Checkboxes: the label of each, by its field's name."""


Reply = View | Done | HttpResponseBase
