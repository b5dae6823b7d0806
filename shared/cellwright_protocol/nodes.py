"""The protocol between the plane and its nodes. Both sides ignore unknown fields, so they can upgrade in turn."""

from datetime import datetime
from typing import Self

from pydantic import Field

from cellwright_plumbing.tokens import read_unverified
from cellwright_protocol.holds import Secret
from cellwright_protocol.states import Restrictions
from cellwright_wire.base import Reply
from cellwright_wire.errors import ErrorCode
from cellwright_wire.fleet import Mode
from cellwright_wire.sessions import EndReason, Proxy, Region, SessionOptions

NODE_FULL = ErrorCode("node_full", 503, retry_after=1)
UNKNOWN_SESSION = ErrorCode("unknown_session", 404)
FALLING_ASLEEP = ErrorCode("falling_asleep", 503, retry_after=1)

HEARTBEAT_PATH = "/internal/heartbeat"
PLACEMENT_HEADER = "Cellwright-Placement"
"""A node that has the session under another placement does not have the one that is meant."""

SHARED_WEIGHT = 0.25
"""The part of a slot that a session of the shared tier takes. It needs a fifth of a whole browser's memory."""


def weight_of(options: SessionOptions) -> float:
    return SHARED_WEIGHT if options.tier == "shared" else 1


class NodeBinding(Reply):
    """What the operator signed for one node. The node can claim nothing else."""

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9-]{0,62}$")
    endpoint: str = Field(pattern=r"^(https?|unix)://")
    fingerprint: str | None = Field(None, pattern=r"^[0-9a-f]{64}$", description="SHA-256 of its certificate.")
    mode: Mode
    region: Region = "default"
    warm: int = Field(2, ge=0)
    capacity: int | None = Field(None, ge=1)


class NodeCredential(Reply):
    """`grant` proves the node to the plane, and `bearer` proves the plane to the node."""

    grant: str
    bearer: str

    @classmethod
    def parse(cls, text: str) -> Self:
        grant, _, bearer = text.strip().removeprefix("cwn_").rpartition(".")
        if not grant or not bearer:
            raise ValueError("not a node credential; make one with `cellwright admin node-credential`")
        return cls(grant=grant, bearer=bearer)

    @property
    def binding(self) -> NodeBinding:
        return NodeBinding.model_validate(read_unverified(self.grant))

    def __str__(self) -> str:
        return f"cwn_{self.grant}.{self.bearer}"


class SessionSpec(Reply):
    """All that a node keeps on disk about a session's settings. It holds no secret."""

    id: str
    workspace_id: str
    options: SessionOptions
    expires_at: datetime
    cdp_refusal: str | None = Field(None, description="Why raw CDP is refused, if it is.")
    restrictions: Restrictions = []
    placement: int = Field(1, description="Counts the browsers that the session has been given.")
    may_sleep: bool = False


class SessionSecrets(Reply):
    """What a node holds in memory only. The plane sends it again when the node restarts."""

    key: str = Field(repr=False, description="This session's own AES key, in hex.")
    proxy: Proxy | None = None
    hidden: list[Secret] = Field([], repr=False, description="Of the credentials that its restrictions name.")


class Allocation(Reply):
    spec: SessionSpec
    secrets: SessionSecrets
    state: str | None = Field(None, repr=False, description="A `BrowserState` to start from: sealed, in base64.")


class Waking(Allocation):
    """The session's mirror follows it in the same request."""

    extent: tuple[int, int, int, int]
    host_lost: bool = Field(description="If so, the mirror may lack the session's last moments.")
    notes: list[str] = Field(description="For the first reply, beside what the node could not restore.")


class Stop(Reply):
    reason: EndReason


class Sleep(Reply):
    wait_s: float = Field(description="How long to wait for a moment when nobody is using the session.")
    force: bool = Field(False, description="Whether it then sleeps all the same.")


class WarmRequest(Reply):
    owner: str
    count: int
    for_s: float


class WarmGrant(Reply):
    granted: int = Field(ge=0)
    ready: int = Field(ge=0)


class Counters(Reply):
    actions: int = Field(0, ge=0, lt=2**31)
    failed_steps: int = Field(0, ge=0, lt=2**31)
    egress_bytes: int = Field(0, ge=0, lt=2**63)


class Outcome(Counters):
    """How a session ended. A node gives the same outcome however often it is asked."""

    reason: EndReason
    ended_at: datetime
    downloads: int = Field(0, ge=0)
    restrictions: Restrictions = []
    state_is_final: bool = Field(False, description="Whether the latest state was read from the browser as it ended.")
    asleep: bool = Field(False, description="Only this placement has ended. The plane is to take the folder.")


class SessionState(Reply):
    outcome: Outcome | None
    restrictions: Restrictions = []


class Heartbeat(Reply):
    capacity: int = Field(ge=1)
    trust_cdp: bool = Field(False, description="Whether its browsers are sealed, or the operator trusts raw CDP.")
    allow_upstream_proxy: bool = False
    draining: bool = False
    load: float = Field(0, ge=0, le=100, description="The larger of the shares of its slots and its memory in use.")
    live: list[str]
    adopted: list[str] = Field(description="Live sessions that wait for their secrets.")
    ended: list[str]
    asleep: list[str] = Field([], description="Those of the ended that have only fallen asleep.")
    placements: dict[str, int] = Field({}, description="Of the sessions that are past their first.")
    durable: dict[str, int] = Field({}, description="The sum of each durable session's `Extent`.")
    counters: dict[str, Counters] = Field({}, description="Of the sessions that have counted on since the last beat.")
    spooled: list[str] = Field([], max_length=1000, description="Sessions whose bundles the plane may not know of.")


class Orders(Reply):
    interval_s: float
    kill: list[str] = Field(description="Sessions that the plane has closed, or never knew.")
    discard: list[str] = Field([], description="Copies of sessions that have gone on elsewhere, or sleep.")
    resume: dict[str, SessionSecrets]


class NodeHealth(Reply):
    registered: bool
    sessions: int
    warm: int
    error: str | None = Field(description="Why the last browser did not start, until one does.")
