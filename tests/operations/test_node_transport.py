"""Who may speak for a node, and to it."""

import pytest
from aiohttp import web

from cellwright_core.infra.nodes.client import NodeClient
from cellwright_core.infra.nodes.records import Node, issue_node_credential
from cellwright_core.workflows.fleet.losses import remove_node
from cellwright_plumbing.tokens import Signer
from cellwright_plumbing.transport import listening, open_client
from cellwright_protocol.nodes import HEARTBEAT_PATH, NodeBinding
from cellwright_wire.errors import UnavailableError
from tests.harness.cluster import Certificate, run_command
from tests.harness.ports import free_ports


def binding(name, endpoint="unix:///nowhere"):
    return NodeBinding(id=name, endpoint=endpoint, mode="self", region="elsewhere", capacity=1)


def beat(stack, grant, **lists):
    body = {"capacity": 1000, "draining": True, "live": [], "adopted": [], "ended": [], **lists}
    return stack.http(grant).post(HEARTBEAT_PATH, json=body)


async def test_a_node_cannot_speak_of_anothers_sessions(stack, plane, client):
    session = client.sessions.create()
    grant = issue_node_credential(plane.signer, binding("intruder")).grant
    orders = beat(stack, grant, live=[session.id], adopted=[session.id], ended=[session.id]).json()
    assert (orders["resume"], orders["discard"]) == ({}, [session.id])
    assert session.evaluate("1") == 1
    assert session.refresh().status == "running"
    assert '"capacity": 1,' in str(stack.sql("SELECT record FROM nodes WHERE id = 'intruder'"))

    await remove_node(plane, "intruder", revoke=True)
    assert beat(stack, grant).status_code == 401


async def test_a_node_cannot_register_as_another(stack, plane):
    own = issue_node_credential(plane.signer, binding("one"))
    forged = issue_node_credential(Signer("a guess"), binding("local"))
    spliced = f"{forged.grant.partition('.')[0]}.{own.grant.partition('.')[2]}"
    for grant in (forged.grant, spliced, own.bearer, stack.admin_key):
        assert beat(stack, grant).status_code == 401
    async with open_client(f"unix://{stack.sockets}/node.sock", own.bearer) as http, http.get("/health") as reply:
        assert reply.status == 401


async def test_plain_http_off_loopback_is_refused_on_both_sides(stack, plane, tmp_path):
    credential = issue_node_credential(plane.signer, binding("plain", "http://node.invalid:8701"))
    assert "plain HTTP off loopback" in beat(stack, credential.grant).json()["detail"]
    env = {"CELLWRIGHT_NODE_CREDENTIAL": str(credential), "CELLWRIGHT_PLANE_URLS": f'["{stack.url}"]'}
    assert (
        "CELLWRIGHT_ALLOW_INSECURE_TRANSPORT"
        in run_command(env | {"CELLWRIGHT_NODE_DIR": str(tmp_path)}, "node").stderr
    )


async def test_the_bearer_goes_only_to_the_pinned_certificate(tmp_path):
    seen = []

    async def health(request):
        seen.append(request.headers["Authorization"])
        return web.Response(text="ok")

    app = web.Application()
    app.router.add_get("/health", health)
    real, other = Certificate(tmp_path, "real"), Certificate(tmp_path, "other")
    url = f"https://127.0.0.1:{free_ports()}"
    client = NodeClient(Signer("secret"))
    async with listening(app, url, tmp_path / "real.crt", tmp_path / "real.key"):
        for pin in (other.fingerprint, None):
            with pytest.raises(UnavailableError):
                await client.call(
                    Node(id="n", endpoint=url, fingerprint=pin, mode="self", capacity=1), "GET", "/health"
                )
        assert seen == []
        pinned = Node(id="n", endpoint=url, fingerprint=real.fingerprint, mode="self", capacity=1)
        assert await client.call(pinned, "GET", "/health") == b"ok"
        await client.close()
