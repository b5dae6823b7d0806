"""The key service's protocol. Keys are in hex."""

from pydantic import Field

from cellwright_wire.base import Reply


class PlainKey(Reply):
    context: str
    key: str = Field(repr=False, pattern=r"^[0-9a-f]{64}$")


class WrappedKey(Reply):
    context: str
    version: int
    wrapped: str = Field(pattern=r"^([0-9a-f]{2})+$")


class RootVersions(Reply):
    current: int
    versions: list[int]


class SealedKeyring(Reply):
    file: str
