"""The secrets in links, of which only a digest is kept."""

import secrets

from django.conf import settings
from django.urls import reverse

from keepwell.core.crypto import digest_of


def new_link(page: str) -> tuple[str, str]:
    """The link to a page that takes a token, and the token's digest."""
    token = secrets.token_hex(24)
    return settings.PUBLIC_URL + reverse(page, args=[token]), digest_of(token)
