"""One-time codes. The key that makes them never leaves the plane."""

import hashlib
import re
import time
import unicodedata
import warnings
from urllib.parse import unquote

import pyotp
from pyotp.contrib import Steam
from redis.asyncio import Redis

from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError

_MIN_LIFE_S = 10
"""A code with less time left than this might lapse before the form is sent."""
_MIN_KEY_LETTERS = 16
_MAX_PERIOD_S = 86_400
_DIGESTS = {"sha1": hashlib.sha1, "sha256": hashlib.sha256, "sha512": hashlib.sha512}
_KEEPASS_NAMES = {"key": "secret", "step": "period", "size": "digits", "otphashmode": "algorithm"}


class CodeNotReadyError(Exception):
    def __init__(self, wait_s: float) -> None:
        self.wait_s = wait_s


async def take_code(redis: Redis, signer: Signer, workspace_id: str, text: str) -> str:
    """A code that nobody in the workspace has been given, since a site takes each once, and that has time left."""
    maker = parse_totp(text)
    counter, age_s = divmod(time.time(), maker.interval)
    left_s = maker.interval - age_s
    if left_s >= min(_MIN_LIFE_S, maker.interval / 3):
        # By the key and not the credential, since two credentials may be for one account.
        which = signer.mac("totp", f"{workspace_id} {maker.byte_secret().hex()} {maker.interval} {counter}")
        if await redis.set(f"cw:totp:{which}", 1, nx=True, ex=2 * maker.interval):
            return maker.generate_otp(int(counter))
    raise CodeNotReadyError(left_s)


def parse_totp(text: str) -> pyotp.TOTP:
    """A link as a site or a password manager gives it, or a key as sites show it: in any case, and in groups."""
    settings = _settings_in(text)
    key = _key(settings.get("secret", ""))
    period = _number(settings, "period", 30, 1, _MAX_PERIOD_S)
    digest = _DIGESTS.get(re.sub("hmac|[-_]", "", settings.get("algorithm", "sha1")))
    if digest is None:
        raise _wrong("the link's algorithm must be SHA1, SHA256 or SHA512")
    encoder = settings.get("encoder")
    if encoder not in (None, "steam"):
        raise _wrong("the link's encoder must be steam, or be left out")
    with warnings.catch_warnings(action="ignore"):  # pyotp warns of a short key, which is the site's choice.
        if encoder or (settings.get("issuer"), settings.get("digits")) == ("steam", "5"):
            maker: pyotp.TOTP = Steam(key)
        else:
            maker = pyotp.TOTP(key, digits=_number(settings, "digits", 6, 6, 10), digest=digest)
    maker.interval = period
    return maker


def _settings_in(text: str) -> dict[str, str]:
    """In lower case, which changes the meaning of none of them."""
    text = _plain(text).strip("\"'`<>\u2018\u2019\u201c\u201d")
    if "otpauth%3a" in text:  # Taken from the address of a QR code's picture.
        text = _plain(unquote(text[text.index("otpauth%3a") :].partition("&")[0]))
    if text.startswith("otpauth-migration:"):
        raise _wrong("this is an export of a whole authenticator app. Give one site's otpauth://totp/ link or key")
    if text.startswith("steam://"):
        return {"secret": text.removeprefix("steam://"), "encoder": "steam"}
    link = re.match(r"(?:apple-)?otpauth:/*(\w*)", text)
    if link is None and not text.startswith("key="):
        return {"secret": text}
    if link and link[1] not in ("totp", "steam"):
        raise _wrong("only codes that change with time are supported, and this is not an otpauth://totp/ link")
    settings = {"encoder": "steam"} if link and link[1] == "steam" else {}
    # Not as a URL, since a label or an issuer may hold a bare # or ?.
    for name, value in re.findall(r"(?:^|[?&])(?:amp;)*(\w+)=([^&#?]+)", text):
        name, value = _KEEPASS_NAMES.get(name, name) if link is None else name, _plain(unquote(value))
        if settings.setdefault(name, value) != value and name in ("secret", "period", "digits", "algorithm"):
            raise _wrong(f"the link has two values for {name}")
    return settings


def _plain(text: str) -> str:
    """Without the spaces and the invisible characters that come along from a page or a PDF."""
    visible = (letter for letter in unicodedata.normalize("NFKC", text) if unicodedata.category(letter) != "Cf")
    return re.sub(r"\s", "", "".join(visible)).lower()


def _key(text: str) -> str:
    key = re.sub("[-+=\u2010-\u2015]", "", _plain(unquote(text)))
    if len(key) < _MIN_KEY_LETTERS:
        raise _wrong(
            f"give the site's otpauth://totp/ link or its key ({_MIN_KEY_LETTERS} characters or more), not a code"
        )
    if re.search("[^a-z2-7]", key):
        raise _wrong("a key has only the letters A to Z and the digits 2 to 7. Check that it was copied rightly")
    # At these lengths the last letter is part of no whole byte, and authenticator apps pass over it.
    return key[:-1] if len(key) % 8 in (1, 3, 6) else key


def _number(settings: dict[str, str], name: str, default: int, least: int, most: int) -> int:
    text = settings.get(name, str(default))
    if not re.fullmatch("[0-9]{1,9}", text) or not least <= int(text) <= most:
        raise _wrong(f"the link's {name} must be a whole number from {least} to {most}")
    return int(text)


def _wrong(why: str) -> CellwrightError:
    return INVALID_REQUEST(f"fields.totp: {why}")
