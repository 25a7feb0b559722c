"""The tags and filters that the dashboard's templates share."""

import json
from collections.abc import Mapping
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from pydantic_core import to_jsonable_python

from keepwell.core.scope import ID_NAMES
from keepwell.interfaces.dashboard import navigation

register = template.Library()

_TONES = {
    "good": {"active", "succeeded", "approved", "allow", "done", "delivered", "enabled", "ready", "intact"},
    "warn": {"pending", "stale", "open", "hold", "held", "blocked", "paused", "external"},
    "bad": {"failed", "deleted", "rejected", "refuse", "refused", "revoked", "disabled", "broken"},
    "info": {"running", "planned", "admin", "owner"},
}


@register.simple_tag(takes_context=True)
def link(context: template.Context, name: str, /, *parts: object, **query: object) -> str:
    """Returns the address of a page of this project, as in `{% link "memory" memory.id as_of=query.as_of %}`."""
    url: str = context["visit"].url(name, *parts, **query)
    return url


@register.simple_block_tag(takes_context=True)
def form(context: template.Context, content: SafeString, to: str, **options: Any) -> SafeString:
    """Renders a form that posts to `to` and shows errors in place. It takes `id`, `class`, `target` and `files`."""
    given = {"to": to, "content": content, "csrf_token": context.get("csrf_token"), **options}
    return render_to_string("dashboard/parts/form.html", given)


@register.simple_tag
def shown(record: Mapping[str, object] | None = None, /, **fields: object) -> SafeString:
    """`{% shown name=project.name %}` tells `forms.Editing` what the form was opened with."""
    values = json.dumps(to_jsonable_python({**(record or {}), **fields}))
    return format_html('<input type="hidden" name="shown" value="{}">', values)


@register.inclusion_tag("dashboard/parts/sidebar.html", takes_context=True)
def sidebar(context: template.Context) -> dict[str, Any]:
    visit = context["visit"]
    places = navigation.places(visit)
    found = {"groups": navigation.groups(visit), "places": places, "many": any(one.has_more for one in places)}
    return found | {"visit": visit, "csrf_token": context.get("csrf_token")}


@register.simple_tag
def icon(name: str) -> SafeString:
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("dashboard/icons.svg"), name
    )


@register.filter
def badge(word: object) -> SafeString:
    tone = next((tone for tone, words in _TONES.items() if str(word) in words), "")
    return format_html('<span class="badge {}">{}</span>', tone, word)


@register.filter
def scope(owned: object) -> SafeString:
    """Renders the scope of any object that has the scope's ids as attributes."""
    ids = [(name.removesuffix("_id"), value) for name in (*ID_NAMES, "shared") if (value := getattr(owned, name, ""))]
    return format_html_join(" ", '<span class="chip"><span>{}</span> <bdi>{}</bdi></span>', ids)


@register.filter
def when(moment: datetime | None) -> SafeString:
    if not moment:
        return SafeString("—")
    utc = moment.astimezone(UTC)
    return format_html('<time datetime="{0}" title="{0}">{1}, {2}</time>', utc.isoformat(), day(utc), f"{utc:%H:%M}")


@register.filter
def day(moment: date | None) -> str:
    moment = moment.astimezone(UTC) if isinstance(moment, datetime) else moment
    return f"{moment.day} {moment:%b %Y}" if moment else "—"


@register.filter
def number(amount: float | None) -> str:
    return "—" if amount is None else f"{amount:,}"


@register.filter
def words(name: object) -> str:
    """Formats a name from the API for people: `document_pages` becomes "Document pages"."""
    return str(name).replace("_", " ").capitalize()


@register.filter
def as_json(value: object) -> str:
    return json.dumps(to_jsonable_python(value), indent=2, ensure_ascii=False)


_CURRENCY_SIGNS = {"usd": "$", "eur": "€", "gbp": "£"}


@register.filter
def money(amount: Decimal | float, currency: str) -> str:
    """Formats an amount with no cents if it is whole, and with more than two decimal places if it has them."""
    whole, _, part = f"{amount:,.5f}".rstrip("0").partition(".")
    figure = f"{whole}.{part:0<2}" if part else whole
    return f"{_CURRENCY_SIGNS[currency]}{figure}" if currency in _CURRENCY_SIGNS else f"{figure} {currency.upper()}"


@register.filter
def cost(amount: float, currency: str) -> str:
    """Formats an amount rounded to the cent."""
    return money(round(amount, 2), currency)
