"""What a node is told of a session that it is given, and what a caller is told when no node can take it."""

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.vault.service import inherited_secrets
from cellwright_core.infra.routing.slots import Refusal
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.terms import Terms
from cellwright_protocol.nodes import SessionSecrets, SessionSpec
from cellwright_wire.errors import UNAVAILABLE, CellwrightError
from cellwright_wire.sessions import CONCURRENCY_LIMIT, NO_CAPACITY, Proxy

ALLOCATE_TIMEOUT_S = 45


def spec_of(row: SessionRow) -> SessionSpec:
    return SessionSpec(
        id=row.id,
        workspace_id=row.workspace_id,
        options=row.options,
        expires_at=row.expires_at,
        cdp_refusal=row.cdp_refusal,
        restrictions=row.restrictions,
        placement=row.placement,
        may_sleep=row.purpose == "session",
    )


async def secrets_for(plane: Plane, row: SessionRow) -> SessionSecrets:
    secrets = await keys_for(plane, row)
    secrets.hidden = await inherited_secrets(plane.db, plane.secrets, row.workspace_id, row.restrictions)
    return secrets


async def keys_for(plane: Plane, row: SessionRow) -> SessionSecrets:
    key = await plane.secrets.session_key(row.workspace_id, row.id)
    proxy = None
    if row.sealed_proxy:
        proxy = Proxy.model_validate_json(await plane.secrets.unseal(row.workspace_id, row.id, row.sealed_proxy))
    return SessionSecrets(key=key.hex(), proxy=proxy)


def explain_refusal(refusal: Refusal, terms: Terms, last_error: CellwrightError | None) -> CellwrightError:
    match refusal:
        case Refusal.WORKSPACE_FULL:
            return CONCURRENCY_LIMIT(
                f"This workspace is at its limit of {terms.concurrency} concurrent sessions. Close one, or wait."
            )
        case Refusal.NODES_FULL:
            return last_error or NO_CAPACITY("Every node is full. Close a session, or try again shortly.")
        case Refusal.NO_NODES:
            region, mode, proxy = terms.pool.split(":")
            needs = [f" in region {region}" * (region != "*"), " with sealed cells" * (mode != "*")]
            return NO_CAPACITY(f"No node is up{''.join(needs)}{' that allows upstream proxies' * (proxy != '*')}.")
        case Refusal.REBUILDING:
            return UNAVAILABLE("The server is rebuilding its list of running sessions. Try again shortly.")
