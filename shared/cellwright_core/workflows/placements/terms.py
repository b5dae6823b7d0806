"""The terms that a placement gets: the caller's wishes, bounded by its key, its workspace and its plan."""

from dataclasses import dataclass

from sqlalchemy import Connection

from cellwright_core.domains.billing.limits import admit_session
from cellwright_core.domains.extensions.service import admit_browser
from cellwright_core.domains.keys.repository import key_policy
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.nodes.records import Node, pool_name
from cellwright_protocol.cdp import UNSEALED_REFUSAL
from cellwright_wire.policy import DEFAULT_IDLE_TIMEOUT_S, DEFAULT_MAX_DURATION_S
from cellwright_wire.sessions import SessionOptions


@dataclass(frozen=True)
class Terms:
    options: SessionOptions
    """With the policy that holds."""
    max_duration_s: int
    concurrency: int | None
    pool: str

    def cdp_refusal(self, node: Node) -> str | None:
        policy = self.options.policy
        if self.options.tier == "shared":
            return "The shared tier has no raw CDP. Create the session with tier=isolated."
        if policy.needs_approvals:
            return "A session with an approvals policy has no raw CDP, which would get around the reviewer."
        return UNSEALED_REFUSAL if node.mode == "self" and not node.trust_cdp else None


def settle_terms(
    conn: Connection, workspace_id: str, key_id: str, options: SessionOptions, *, waking: bool = False
) -> Terms:
    workspace = get_workspace(conn, workspace_id)
    limits = admit_session(conn, workspace, None if waking else options.policy.max_duration_s)
    policy = options.policy.tightened_by(workspace.policy).tightened_by(key_policy(conn, key_id))
    policy.max_duration_s = min(policy.max_duration_s or DEFAULT_MAX_DURATION_S, limits.max_duration_s)
    policy.idle_timeout_s = policy.idle_timeout_s or DEFAULT_IDLE_TIMEOUT_S
    admit_browser(conn, workspace.id, options, policy, waking=waking)
    return Terms(
        options=options.model_copy(update={"policy": policy}),
        max_duration_s=policy.max_duration_s,
        concurrency=limits.concurrency,
        pool=pool_name(options.region, sealed=not workspace.operator_made, proxy=options.proxy is not None),
    )


def terms_on_waking(conn: Connection, row: SessionRow) -> Terms:
    """Whatever its workspace and its key have come to forbid while it slept holds for it too."""
    return settle_terms(conn, row.workspace_id, row.key_id, row.options, waking=True)
