"""What is kept of a secret that we only have to recognise: a key, or the token in a link."""

import hashlib


def digest_of(secret: str) -> str:
    # Each has 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
