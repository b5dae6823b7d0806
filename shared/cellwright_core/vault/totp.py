"""One-time codes. The key that makes them never leaves the plane."""

import asyncio
import re
import time

import pyotp

from cellwright_wire.errors import INVALID_REQUEST

_MIN_LIFE_S = 5
"""A code with less time left than this might lapse before the form is sent."""


def parse_totp(text: str) -> pyotp.TOTP:
    """An `otpauth://` link, or a key as sites show it: in any case, and in groups."""
    text = re.sub(r"[\s+]|%20|%3D", "", text)
    try:
        if text.lower().startswith("otpauth:"):
            # The label is only for people, and pyotp refuses one that disagrees with the issuer.
            maker = pyotp.parse_uri(re.sub(r"(?i)^otpauth://totp/[^?]*", "otpauth://totp/key", text))
        else:
            maker = pyotp.TOTP(re.sub("[=-]", "", text))
        if isinstance(maker, pyotp.TOTP) and maker.interval > 0 and len(maker.byte_secret()) >= 10:
            return maker
    except ValueError:
        pass
    raise INVALID_REQUEST("fields.totp: give the site's otpauth://totp/ link or its base32 key, not a code")


async def fresh_code(text: str) -> str:
    maker = parse_totp(text)
    moment = time.time()
    left = maker.interval - moment % maker.interval
    if left < min(_MIN_LIFE_S, maker.interval / 2):
        await asyncio.sleep(left)
        moment += left
    return maker.generate_otp(int((moment + 0.001) // maker.interval))
