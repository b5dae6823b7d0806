"""What the plane knows about a node, and the credential that ties a node to it."""

from functools import lru_cache
from itertools import product

from pydantic import ConfigDict, computed_field

from cellwright_plumbing.tokens import Signer
from cellwright_protocol.nodes import NodeBinding, NodeCredential
from cellwright_wire.errors import UNAUTHORIZED


def pool_name(region: str | None, *, sealed: bool, proxy: bool) -> str:
    """The nodes that can take a session which needs this region, a sealed cell, or an upstream proxy."""
    return f"{region or '*'}:{'hosted' if sealed else '*'}:{'proxy' if proxy else '*'}"


class Node(NodeBinding):
    """The operator's binding, with what the node last reported."""

    model_config = ConfigDict(frozen=True)

    capacity: int
    trust_cdp: bool = False
    allow_upstream_proxy: bool = False
    draining: bool = False
    load: float = 0

    @computed_field  # type: ignore[prop-decorator]
    @property
    def pools(self) -> list[str]:
        if self.draining:
            return []
        choices = product([None, self.region], {False, self.mode == "hosted"}, {False, self.allow_upstream_proxy})
        return sorted(pool_name(region, sealed=sealed, proxy=proxy) for region, sealed, proxy in choices)

    @staticmethod
    @lru_cache(maxsize=4096)
    def parse(record: bytes) -> "Node":
        return Node.model_validate_json(record)


def issue_node_credential(signer: Signer, binding: NodeBinding) -> NodeCredential:
    grant = signer.sign("node grant", binding.model_dump(exclude_none=True))
    return NodeCredential(grant=grant, bearer=node_bearer(signer, binding.id))


def verify_grant(signer: Signer, grant: str) -> NodeBinding:
    claims = signer.verify("node grant", grant)
    if claims is None:
        raise UNAUTHORIZED("This node credential was not signed with this plane's CELLWRIGHT_SECRET.")
    return NodeBinding.model_validate(claims)


def node_bearer(signer: Signer, node_id: str) -> str:
    return signer.mac("node bearer", node_id)
