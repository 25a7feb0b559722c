"""Protects credentials: a digest for those that we only recognise, and encryption for those that we read again."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings
from django.utils.encoding import force_bytes

_NONCE_BYTES = 12


def seal(secret: str, *, purpose: str) -> bytes:
    """Encrypts a secret. It decrypts only for the same `purpose`, so it is useless if copied to another row."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + _cipher().encrypt(nonce, secret.encode(), purpose.encode())


def unseal(sealed: bytes, *, purpose: str) -> str | None:
    """Returns None if it was sealed for another purpose, or under another SECRET_KEY."""
    try:
        return _cipher().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], purpose.encode()).decode()
    except InvalidTag:
        return None


def _cipher() -> AESGCM:
    derivation = HKDF(SHA256(), length=32, salt=None, info=b"keepwell stored credentials")
    return AESGCM(derivation.derive(force_bytes(settings.SECRET_KEY)))


def digest_of(secret: str) -> str:
    # Our keys and tokens have 192 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
