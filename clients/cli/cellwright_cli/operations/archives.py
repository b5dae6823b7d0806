"""The file that a backup is: a tar of these, with the manifest last, so that a file that was cut short lacks it.

keyring.json     the sealed root keyring
cellwright.db    SQLite, whatever the source was
secrets.json     only from a data folder
storage/         the objects, unless they are in a bucket
manifest.json    a `Manifest`. Format 1 had it first, with nothing but its format.
"""

import io
import tarfile
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from cellwright.cli.failure import CommandError
from cellwright_plumbing.disk import paths_below
from cellwright_wire.ids import is_id

FORMAT = 2


class Manifest(BaseModel):
    format: int
    made_at: datetime | None = None
    objects: int | None = None
    bucket: str | None = None
    """Where the objects are, if they were not copied."""


def add_bytes(tar: tarfile.TarFile, name: str, data: bytes) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = len(data), 0o600
    tar.addfile(member, io.BytesIO(data))


def add_objects(tar: tarfile.TarFile, folder: Path) -> dict[str, int]:
    """Returns the size of each. The folder may be a shared one, so only what is below a workspace is taken."""
    added: dict[str, int] = {}
    workspaces = sorted(path for path in folder.iterdir() if is_id(path.name)) if folder.exists() else []
    for path in (path for workspace in workspaces for path in paths_below(workspace)):
        # Retention may remove an object meanwhile.
        with suppress(FileNotFoundError, IsADirectoryError):
            if not path.name.endswith(".partial"):
                with path.open("rb") as file:
                    key = str(path.relative_to(folder))
                    member = tarfile.TarInfo(f"storage/{key}")
                    member.size, member.mode = file.seek(0, io.SEEK_END), 0o600
                    file.seek(0)
                    tar.addfile(member, file)
                    added[key] = member.size
    return added


def unpack(archive: Path, folder: Path) -> Manifest:
    """Leaves everything but the manifest in `folder`."""
    folder.mkdir(mode=0o700)
    try:
        with tarfile.open(archive) as tar:
            for member in tar:
                target = (folder / member.name).resolve()
                if member.isfile() and target.is_relative_to(folder.resolve()):
                    tar.extract(member, folder, set_attrs=False)
                    target.chmod(0o600)
        manifest = Manifest.model_validate_json((folder / "manifest.json").read_bytes())
        if manifest.format > FORMAT:
            raise CommandError(f"{archive} has format {manifest.format}, which needs a later release.")
        for name in ("cellwright.db", "keyring.json"):
            (folder / name).stat()
    except (tarfile.TarError, EOFError, FileNotFoundError) as error:
        raise CommandError(f"{archive} is not a whole Cellwright backup: {error}") from None
    except ValidationError:
        raise CommandError(f"{archive} is not a whole Cellwright backup: its manifest cannot be read.") from None
    (folder / "manifest.json").unlink()
    return manifest
