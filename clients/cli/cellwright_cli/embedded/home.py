"""The data folder of an installation that `cellwright up` runs, and the settings that follow from it."""

import fcntl
import hashlib
import os
import secrets
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import quote

import platformdirs
from pydantic import BaseModel, Field

from cellwright.cli.failure import CommandError
from cellwright_wire.private_files import write_private


def _secret() -> str:
    return secrets.token_urlsafe(32)


class Saved(BaseModel):
    """`secrets.json`. With it and the keyring beside it, everything sealed in this folder can be opened."""

    format: int = 1
    secret: str = Field(default_factory=_secret)
    kms_token: str = Field(default_factory=_secret)
    kms_passphrase: str = Field(default_factory=_secret)
    database_url: str | None = None
    workspace_id: str | None = None
    api_key: str | None = None
    admin_key: str | None = None
    # What the operator's variables chose when `up` last ran. A backup may be made from a shell that lacks them.
    storage_dir: Path | None = None
    bucket: str | None = None
    database_in_environment: bool = False

    def portable(self) -> Self:
        """For a backup. A restored folder uses its own database and storage, and never the original's."""
        stores = {"database_url": None, "storage_dir": None, "bucket": None, "database_in_environment": False}
        return self.model_copy(update=stores)


def sqlite_url(path: Path) -> str:
    return f"sqlite:///{quote(str(path))}"


def _locate(folder: Path | None) -> Path:
    return (folder or platformdirs.user_data_path("cellwright")).expanduser().resolve()


class Home:
    def __init__(self, folder: Path | None) -> None:
        self.folder = _locate(folder)
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._saved_at = self.folder / "secrets.json"
        if not self._saved_at.exists():
            write_private(self._saved_at, Saved().model_dump_json().encode())
        self.saved = Saved.model_validate_json(self._saved_at.read_bytes())

    @classmethod
    def existing(cls, folder: Path | None) -> Self:
        """For commands that a mistyped path must not send to a new, empty installation."""
        if not (_locate(folder) / "secrets.json").exists():
            raise CommandError(f"{_locate(folder)} holds no installation. Check --data-dir, or run `cellwright up`.")
        return cls(folder)

    @contextmanager
    def locked(self, *, to_run: bool = True) -> Iterator[None]:
        """If it is `to_run`, the next `save` also notes which stores this run uses."""
        with (self.folder / "up.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CommandError(f"Cellwright is already running from {self.folder}.") from None
            if to_run:
                self._note_stores()
            yield

    @property
    def database_url(self) -> str:
        return self.saved.database_url or sqlite_url(self.folder / "cellwright.db")

    @property
    def storage_dir(self) -> Path:
        return self.saved.storage_dir or self.folder / "storage"

    def save(self) -> None:
        write_private(self._saved_at, self.saved.model_dump_json().encode())

    def require_variables(self, *, bucket: bool) -> None:
        """For a command that would otherwise work on other stores than `up` last used, and report success."""
        needed = {"DATABASE_URL": self.saved.database_in_environment, "R2_BUCKET": bucket and self.saved.bucket}
        for name, was_set in needed.items():
            if was_set and not os.environ.get(f"CELLWRIGHT_{name}"):
                raise CommandError(f"This installation last ran with CELLWRIGHT_{name}. Set the same variables here.")

    def _note_stores(self) -> None:
        chosen = self.plane_environment()
        storage_dir = Path(chosen["CELLWRIGHT_STORAGE_DIR"]).resolve()
        # The folder's own is not named, so that the folder can be moved.
        self.saved.storage_dir = None if storage_dir == (self.folder / "storage").resolve() else storage_dir
        self.saved.bucket = chosen.get("CELLWRIGHT_R2_BUCKET")
        self.saved.database_in_environment = chosen["CELLWRIGHT_DATABASE_URL"] != self.database_url

    @cached_property
    def sockets(self) -> Path:
        """Not below the data folder, whose path may be too long for a socket's."""
        folder = Path(tempfile.gettempdir(), f"cellwright-{hashlib.sha256(bytes(self.folder)).hexdigest()[:10]}")
        folder.mkdir(exist_ok=True, mode=0o700)
        found = folder.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.geteuid() or found.st_mode & 0o077:
            raise CommandError(f"{folder} is not this user's private folder. Remove it, or set TMPDIR.")
        return folder

    def plane_environment(self) -> dict[str, str]:
        """For replicas and jobs workers. The operator's own variables win, to name a Postgres for example."""
        ours = {
            "CELLWRIGHT_DATABASE_URL": self.database_url,
            "CELLWRIGHT_REDIS_URL": f"unix://{self.sockets}/redis.sock",
            "CELLWRIGHT_SECRET": self.saved.secret,
            "CELLWRIGHT_KMS_URL": f"unix://{self.sockets}/kms.sock",
            "CELLWRIGHT_KMS_TOKEN": self.saved.kms_token,
            "CELLWRIGHT_STORAGE_DIR": str(self.storage_dir),
        }
        # An empty one counts as unset, as it does in every part.
        return ours | {name: value for name, value in os.environ.items() if value or not name.startswith("CELLWRIGHT_")}
