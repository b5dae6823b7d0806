"""Runs a request once for each Idempotency-Key, and gives every repeat the first reply."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, Row, select

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.idempotency.tables import stored_replies
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.outages import explain
from cellwright_core.infra.secrets.service import Secrets
from cellwright_plumbing.background import log_failure
from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import IDEMPOTENCY_CONFLICT, UNAVAILABLE
from cellwright_wire.results import OUTCOME_UNKNOWN

_KEPT = timedelta(days=1)
_LEASE = timedelta(seconds=15)
_WAIT_S = 10
_FORMAT = 1


class StoredReply(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes

    def pack(self) -> bytes:
        headers = [[part.decode("latin-1") for part in header] for header in self.headers]
        return orjson.dumps({"format": _FORMAT, "status": self.status, "headers": headers}) + b"\n" + self.body

    @staticmethod
    def unpack(packed: bytes) -> "StoredReply":
        line, _, body = packed.partition(b"\n")
        head = orjson.loads(line)
        headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in head["headers"]]
        return StoredReply(head["status"], [*headers, (b"idempotent-replayed", b"true")], body)


async def run_once(
    db: Database,
    secrets: Secrets,
    signer: Signer,
    caller: Caller,
    key: str,
    request: str,
    run: Callable[[], Awaitable[StoredReply]],
) -> StoredReply:
    """`request` is whatever tells this request from another. An error is not kept, so its repeat runs again."""
    reply_id = signer.mac("idempotency key", f"{caller.key_id} {key}")
    digest = signer.mac("request", request)
    deadline = time.monotonic() + _WAIT_S
    while earlier := await db.write_unsynced(_claim, caller.workspace_id, reply_id, digest):
        if earlier.request_digest != digest:
            raise IDEMPOTENCY_CONFLICT("This Idempotency-Key was used for a different request. Send a new key.")
        if earlier.sealed_reply is not None:
            return StoredReply.unpack(await secrets.unseal(caller.workspace_id, reply_id, earlier.sealed_reply))
        if earlier.held_until < now():
            raise OUTCOME_UNKNOWN(
                "The first request with this Idempotency-Key was cut off. See whether it took effect, and if not "
                "send it with a new key."
            )
        if time.monotonic() > deadline:
            raise UNAVAILABLE("The first request with this Idempotency-Key is still running. Try again shortly.")
        await asyncio.sleep(0.1)

    holding = asyncio.create_task(_hold(db, reply_id))
    try:
        try:  # If the key service is away, that must show before the work and not after it.
            await secrets.seal(caller.workspace_id, reply_id, b"")
        except Exception:
            await db.write_unsynced(_release, reply_id)
            raise
        reply = await run()
        await _keep(db, secrets, caller.workspace_id, reply_id, reply)
        return reply
    finally:
        holding.cancel()


async def forget_old_replies(db: Database) -> None:
    old = stored_replies.c.created_at < now() - _KEPT
    await db.write(lambda conn: conn.execute(stored_replies.delete().where(old)))


async def _keep(db: Database, secrets: Secrets, workspace_id: str, reply_id: str, reply: StoredReply) -> None:
    """The work is done, so its reply goes out even if it cannot be kept."""
    try:
        if reply.status >= 400:
            await db.write_unsynced(_release, reply_id)
        else:
            sealed = await secrets.seal(workspace_id, reply_id, reply.pack())
            await db.write_unsynced(_set, reply_id, sealed_reply=sealed)
    except Exception as error:
        log_failure("keeping a reply", explain(error))


async def _hold(db: Database, reply_id: str) -> None:
    while True:
        await asyncio.sleep(_LEASE.total_seconds() / 3)
        try:
            await db.write_unsynced(_set, reply_id, held_until=now() + _LEASE)
        except Exception as error:
            log_failure("holding an Idempotency-Key", explain(error))


def _claim(conn: Connection, workspace_id: str, reply_id: str, digest: str) -> Row[*tuple[Any, ...]] | None:
    """None if the key is now ours, or else the row of the request that has it."""
    statement = upsert(conn, stored_replies).values(
        id=reply_id, workspace_id=workspace_id, request_digest=digest, held_until=now() + _LEASE, created_at=now()
    )
    while conn.execute(statement.on_conflict_do_nothing().returning(stored_replies.c.id)).first() is None:
        if earlier := conn.execute(select(stored_replies).where(stored_replies.c.id == reply_id)).first():
            return earlier
    return None


def _set(conn: Connection, reply_id: str, /, **values: Any) -> None:
    conn.execute(stored_replies.update().where(stored_replies.c.id == reply_id).values(values))


def _release(conn: Connection, reply_id: str) -> None:
    conn.execute(stored_replies.delete().where(stored_replies.c.id == reply_id))
