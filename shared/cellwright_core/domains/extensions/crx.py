"""Chromium's own package: a header that holds the publisher's key, and then a zip."""

import hashlib
import struct
from collections.abc import Iterator

from cellwright_wire.extensions import INVALID_EXTENSION

_MAGIC = b"Cr24"
# Field numbers, from Chromium's crx3.proto.
_RSA_PROOF, _ECDSA_PROOF, _SIGNED_DATA = 2, 3, 10_000
_PUBLIC_KEY = _CRX_ID = 1
_MAX_HEADER_BYTES = 2**20


def split_crx(file: bytes) -> tuple[bytes, bytes | None]:
    """The zip, and the key that gives the extension its id. A file that is no .crx is taken to be the zip."""
    if not file.startswith(_MAGIC):
        return file, None
    try:
        version, length = struct.unpack_from("<II", file, 4)
        if version not in (2, 3) or length > _MAX_HEADER_BYTES:
            raise ValueError
        if version == 2:
            (signature_length,) = struct.unpack_from("<I", file, 12)
            return file[16 + length + signature_length :], file[16 : 16 + length]
        return file[12 + length :], _publishers_key(file[12 : 12 + length])
    except (struct.error, ValueError, IndexError):
        raise INVALID_EXTENSION("This .crx has a damaged header. Download it again, or upload a zip.") from None


def chromium_id(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:32].translate(str.maketrans("0123456789abcdef", "abcdefghijklmnop"))


def _publishers_key(header: bytes) -> bytes | None:
    """A store signs the package too, so the key is the one whose digest the header gives as the id."""
    wanted = [crx_id for signed in _fields(header, _SIGNED_DATA) for crx_id in _fields(signed, _CRX_ID)]
    keys = (key for proof in _fields(header, _RSA_PROOF, _ECDSA_PROOF) for key in _fields(proof, _PUBLIC_KEY))
    return next((key for key in keys if hashlib.sha256(key).digest()[:16] in wanted), None)


def _fields(message: bytes, *numbers: int) -> Iterator[bytes]:
    """Of a protocol buffer whose every field has a length, as these do."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        length, position = _varint(message, position)
        if tag >> 3 in numbers:
            yield message[position : position + length]
        position += length


def _varint(message: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (message[start + count] & 0x7F) << 7 * count
        if message[start + count] < 0x80:
            return value, start + count + 1
    raise ValueError
