"""Sealed data: a format byte, a 12-byte nonce, then AES-256-GCM with the format and a context as associated data."""

import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_FORMAT = b"\x01"


class SealError(Exception):
    """The key or the context is wrong, or the data was changed."""


def new_key() -> bytes:
    return AESGCM.generate_key(256)


def seal(key: bytes, context: str, plaintext: bytes) -> bytes:
    """`context` names what this is and whose, so that it cannot be opened in another's place."""
    nonce = os.urandom(12)
    return _FORMAT + nonce + AESGCM(key).encrypt(nonce, plaintext, _FORMAT + context.encode())


def unseal(key: bytes, context: str, sealed: bytes) -> bytes:
    if sealed[:1] != _FORMAT:
        raise SealError(f"{context} is sealed in a format that this release does not know")
    try:
        return AESGCM(key).decrypt(sealed[1:13], sealed[13:], _FORMAT + context.encode())
    except (InvalidTag, ValueError):
        raise SealError(f"{context} does not open with this key") from None
