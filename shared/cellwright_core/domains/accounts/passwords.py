"""Argon2id hashes, made on threads of their own so that a flood of sign-ins takes bounded memory and CPU."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

_hasher = PasswordHasher()
_threads = ThreadPoolExecutor(2, "argon2")


async def hash_password(password: str) -> str:
    return await asyncio.wrap_future(_threads.submit(_hasher.hash, _as_bytes(password)))


async def password_matches(stored: str | None, password: str) -> bool:
    """As slow with nothing stored, so that the time taken does not tell who has an account."""
    if stored is None:
        await hash_password(password)
        return False
    try:
        return await asyncio.wrap_future(_threads.submit(_hasher.verify, stored, _as_bytes(password)))
    except VerifyMismatchError:
        return False


def _as_bytes(password: str) -> bytes:
    """Keyboards differ in how they compose the same accented letter."""
    return unicodedata.normalize("NFKC", password).encode()
