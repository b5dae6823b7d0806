"""The root key's versions, in one file that is sealed with a passphrase."""

import hashlib
import json
import os
from pathlib import Path

from cellwright_plumbing.sealing import SealError, new_key, seal, unseal
from cellwright_protocol.kms import PlainKey, RootVersions, WrappedKey
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST
from cellwright_wire.private_files import write_private

FORMAT = 1
_CONTEXT = "the root keyring"


class Keyring:
    def __init__(self, path: Path, passphrase: str) -> None:
        """Opens the file, or makes it with a first root key."""
        self.path = path
        stored = json.loads(path.read_bytes()) if path.exists() else None
        if stored and stored["format"] != FORMAT:
            raise ValueError(f"{path} has format {stored['format']}, which needs a later release.")
        self._salt = bytes.fromhex(stored["salt"]) if stored else os.urandom(16)
        self._file_key = hashlib.scrypt(passphrase.encode(), salt=self._salt, n=2**15, r=8, p=1, maxmem=2**26, dklen=32)
        if stored is None:
            self._save({1: new_key()})
            return
        try:
            keys = json.loads(unseal(self._file_key, _CONTEXT, bytes.fromhex(stored["keys"])))
        except SealError:
            raise ValueError(f"CELLWRIGHT_KMS_PASSPHRASE does not open {path}.") from None
        self._keys = {int(version): bytes.fromhex(key) for version, key in keys.items()}

    def versions(self) -> RootVersions:
        return RootVersions(current=max(self._keys), versions=sorted(self._keys))

    def wrap(self, plain: PlainKey) -> WrappedKey:
        version = max(self._keys)
        wrapped = seal(self._keys[version], plain.context, bytes.fromhex(plain.key))
        return WrappedKey(context=plain.context, version=version, wrapped=wrapped.hex())

    def unwrap(self, wrapped: WrappedKey) -> PlainKey:
        if wrapped.version not in self._keys:
            raise CONFLICT(f"The keyring has no root key {wrapped.version}. Restore the keyring that has it.")
        try:
            key = unseal(self._keys[wrapped.version], wrapped.context, bytes.fromhex(wrapped.wrapped))
        except SealError as error:
            raise INVALID_REQUEST(f"{error}. Was the keyring replaced?") from None
        return PlainKey(context=wrapped.context, key=key.hex())

    def rotate(self) -> None:
        """Adds a version that wraps from now on. Older ones stay, since backups still need them."""
        self._save(self._keys | {max(self._keys) + 1: new_key()})

    def _save(self, keys: dict[int, bytes]) -> None:
        plain = json.dumps({version: key.hex() for version, key in keys.items()}).encode()
        stored = {"format": FORMAT, "salt": self._salt.hex(), "keys": seal(self._file_key, _CONTEXT, plain).hex()}
        write_private(self.path, json.dumps(stored).encode())
        self._keys = keys
