"""Spells amounts of money."""

from decimal import Decimal

from django import template

register = template.Library()

_SIGNS = {"usd": "$", "eur": "€", "gbp": "£"}


@register.filter
def money(amount: Decimal | float, currency: str) -> str:
    """With no cents if it is whole, and with more than two places if a price has them."""
    whole, _, part = f"{amount:,.5f}".rstrip("0").partition(".")
    figure = f"{whole}.{part:0<2}" if part else whole
    return f"{_SIGNS[currency]}{figure}" if currency in _SIGNS else f"{figure} {currency.upper()}"


@register.filter
def cost(amount: float, currency: str) -> str:
    """To the cent."""
    return money(round(amount, 2), currency)
