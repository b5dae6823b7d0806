"""A plane on a real database and Redis, with no other part running, and the rows to fill it with."""

import os
from contextlib import asynccontextmanager
from datetime import timedelta
from unittest import mock

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import open_plane
from cellwright_wire.ids import first_id_at, new_id


@asynccontextmanager
async def bare_plane(database_url, redis_url, folder):
    kms = {"kms_url": f"unix://{folder}/no-kms.sock", "kms_token": "none"}
    settings = PlaneSettings(database_url=database_url, redis_url=redis_url, secret="s" * 32, **kms)
    with mock.patch.dict(os.environ, {"CELLWRIGHT_STORAGE_DIR": str(folder / "storage")}):
        async with open_plane(settings) as plane:
            yield plane


def add_session(conn, workspace_id, age=timedelta(0), **values):
    """One that ran for a minute, and by default has closed."""
    ended_at = now() - age
    began = ended_at - timedelta(minutes=1)
    row = SessionRow.model_validate(
        {
            "id": first_id_at("ses", began) + new_id("ses")[-18:],
            "workspace_id": workspace_id,
            "key_id": "key",
            "node_id": "node",
            "region": "default",
            "options": {},
            "status": "closed",
            "created_at": began,
            "expires_at": now() + timedelta(hours=1),
            "ended_at": ended_at,
            **values,
        }
    )
    conn.execute(sessions.insert(), row.model_dump())
    return row
