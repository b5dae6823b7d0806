"""Points a restored database at the newest stored version of each profile, also of those made since its backup."""

from collections import defaultdict

from sqlalchemy import Connection, func, select

from cellwright_core.domains.profiles.labels import DataKey, ProfileLabel, find_data_key
from cellwright_core.domains.profiles.repository import (
    ProfileRow,
    Version,
    commit_version,
    discard_version,
    find_profile,
    fold,
    profile_prefix,
    profiles_of,
)
from cellwright_core.domains.profiles.tables import profiles
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.secrets.tables import data_keys
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.holds import end_of_hold
from cellwright_core.infra.storage.labels import label_key, read_label
from cellwright_core.infra.storage.removal import cancel_removal, prefixes_to_remove
from cellwright_core.workflows.restores.findings import Findings
from cellwright_plumbing.tokens import Signer
from cellwright_wire.ids import is_id, time_of


async def find_profiles(db: Database, storage: Storage, signer: Signer, workspace_id: str) -> Findings:
    # The rows come first: one that is saved during the listing no longer matches them, and is left alone.
    rows = {row.id: row for row in await db.read(profiles_of, workspace_id)}
    listed = {found.key: found for found in await storage.objects(f"{workspace_id}/profiles/")}
    removed = await db.read(prefixes_to_remove, workspace_id)
    stored: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for key, found in listed.items():
        match key.split("/")[2:]:
            case [profile_id, version, "state"] if is_id(profile_id) and is_id(version):
                stored[profile_id][version] = found.size

    findings = Findings()
    for profile_id, versions in stored.items():
        row, prefix = rows.get(profile_id), profile_prefix(workspace_id, profile_id)
        if prefix in removed or (row and row.held_by):
            continue
        wanted = [version for version in versions if f"{prefix}/{version}" not in removed]
        newest = max(wanted or versions)
        if row is None or row.version != newest:
            label = await read_label(storage, signer, listed.get(label_key(prefix)), ProfileLabel)
            if not await db.write(_has_key_of, workspace_id, label.data_key if label else None):
                findings["unreadable profile"] += 1
                continue
            if row is None:
                row = await db.write(_add_profile, workspace_id, profile_id, label, set(stored))
            if row is None or not await db.write(_adopt, row, newest, versions[newest], label):
                continue
            findings["newer profile"] += 1
        for older in set(wanted) - {newest, row.version}:  # The task that was to remove it is in the other database.
            await db.write(discard_version, row, older, end_of_hold())
    still_there = {row.id for row in await db.read(profiles_of, workspace_id)}
    findings["missing profile"] = sum(bool(rows[name].version) for name in rows.keys() & still_there - stored.keys())
    return findings


def _has_key_of(conn: Connection, workspace_id: str, labelled: DataKey | None) -> bool:
    """Whether the workspace has, or can take from the label, the key that the profile was sealed with."""
    own = find_data_key(conn, workspace_id)
    if own is None and labelled:
        # A root key that was made after the backup is not in its keyring.
        if labelled.root_version > (conn.scalar(select(func.max(data_keys.c.root_version))) or 1):
            return False
        conn.execute(upsert(conn, data_keys).values(labelled.model_dump()).on_conflict_do_nothing())
        own = find_data_key(conn, workspace_id)
    return own is not None and (labelled is None or labelled.root_version != own.root_version or labelled == own)


def _add_profile(
    conn: Connection, workspace_id: str, profile_id: str, label: ProfileLabel | None, stored: set[str]
) -> ProfileRow | None:
    name = label.profile.name if label else f"restored {profile_id}"
    if (namesake := find_profile(conn, workspace_id, name, lock=True)) and namesake.id != profile_id:
        if namesake.id in stored or namesake.held_by:
            name = f"restored {profile_id}"
        else:  # It was deleted, and then made again.
            conn.execute(profiles.delete().where(profiles.c.id == namesake.id))
            meter_stored_bytes(conn, workspace_id, -namesake.size)
    empty = {"size": 0, "sites": [], "restrictions": [], "created_at": time_of(profile_id)}
    values = {"id": profile_id, "workspace_id": workspace_id, "name": name, "folded_name": fold(name), **empty}
    added = conn.execute(upsert(conn, profiles).values(values).on_conflict_do_nothing().returning(profiles.c.id))
    return find_profile(conn, workspace_id, profile_id) if added.first() else None


def _adopt(conn: Connection, before: ProfileRow, version: str, size: int, label: ProfileLabel | None) -> bool:
    """With no label of that version, the summary may be stale. A session takes restrictions from the state too."""
    row = find_profile(conn, before.workspace_id, before.id, lock=True)
    if row is None or row.held_by or row.version != before.version:
        return False
    summary = label.profile if label else row
    new = Version(version=version, size=size, sites=summary.sites, restrictions=summary.restrictions)
    cancel_removal(conn, f"{row.prefix}/{version}")
    commit_version(conn, row, new, (summary.saved_at if summary.version == version else None) or time_of(version))
    return True
