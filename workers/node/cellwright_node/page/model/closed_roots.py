"""Finding closed shadow roots that were declared in markup. `injected/model/closed-roots.ts` says where to look."""

from collections.abc import Iterator

from cellwright_node.cdp.connection import CdpSession, Params

_MAX_ROOTS = 2000


async def closed_roots(session: CdpSession, suspects: list[str], context_id: int) -> list[str]:
    """If any of these elements has one, the object id of each in their document. Both are ids in our own world."""
    described = await session.send_all(("DOM.describeNode", {"objectId": one, "depth": 0}) for one in suspects)
    if not any(next(_closed_in(reply["node"]), None) for reply in described):
        return []
    document = await session.send("Runtime.evaluate", {"expression": "document", "contextId": context_id})
    whole = {"objectId": document["result"]["objectId"], "depth": -1, "pierce": True}
    found = [*_closed_in((await session.send("DOM.describeNode", whole))["node"])][:_MAX_ROOTS]
    resolving = (("DOM.resolveNode", {"backendNodeId": one, "executionContextId": context_id}) for one in found)
    return [reply["object"]["objectId"] for reply in await session.send_all(resolving)]


def _closed_in(top: Params) -> Iterator[int]:
    waiting = [top]
    while waiting:
        node = waiting.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        waiting += [*node.get("children", ()), *node.get("shadowRoots", ())]
