"""A newcomer's first hour, across the features: vault, approval, replay, fork, routine and schedule."""

import re

from aiohttp import web

from tests.harness.waiting import eventually
from tests.interfaces.test_mcp import call, connect, ref, session_in

PASSWORD = "correct horse battery"


def open_shop(site):
    async def sign_in(request):
        assert (await request.post())["password"] == PASSWORD
        raise web.HTTPFound("/shop", headers={"Set-Cookie": "user=ada"})

    async def shop(request):
        form = "<form action=/buy method=post><label>Item <input name=item></label><button>Buy now</button></form>"
        return web.Response(text=f"<h1>Hello {request.cookies.get('user')}</h1>{form}", content_type="text/html")

    site.route(sign_in, "/sign-in")
    site.route(shop, "/shop")
    site.page("<h1>Thank you</h1>", "/buy")
    return site.page(
        """<form action=/sign-in method=post><label>User <input name=user></label>
        <label>Password <input type=password name=password></label><button>Sign in</button></form>"""
    )


async def test_from_a_login_to_a_schedule(stack, workspace, client, site):
    url, admin = open_shop(site), stack.sdk(workspace.admin_key)
    admin.credentials.create("shop", origins=[url], fields={"username": "ada", "password": PASSWORD})
    admin.transport.send("PATCH", "/v1/workspace", json={"policy": {"approvals": "destructive"}})

    async with connect(stack, workspace.api_key) as mcp:
        assert "shop" in await call(mcp, "credentials")
        page = await call(mcp, "open", url=url)
        session = session_in(page)
        sign_in = [
            {"type": "fill_credential", "ref": ref(page, "User"), "credential": "shop", "field": "username"},
            {"type": "fill_credential", "ref": ref(page, "Password"), "credential": "shop", "field": "password"},
            {"type": "click", "ref": ref(page, "Sign in")},
        ]
        page = await call(mcp, "act", session=session, actions=sign_in)
        buy = [
            {"type": "fill", "ref": ref(page, "Item"), "text": "tea"},
            {"type": "click", "ref": ref(page, "Buy now")},
        ]
        approval = re.search(r"apr_\w+", await call(mcp, "act", session=session, actions=buy, fails=True))[0]
        assert site.hits("/buy") == []
        admin.approvals.approve(approval)
        assert "Thank you" in await call(mcp, "await_approval", approval=approval)
        await call(mcp, "close", session=session)

    steps = list(client.recordings.steps(session))
    assert client.recordings.picture(steps[-1]).startswith(b"\xff\xd8")
    with client.sessions.attach(session).fork(4) as fork:
        assert "Hello ada" in fork.snapshot().snapshot

    routine = client.routines.create("Order", session_id=session, params={"item": "tea"})
    assert PASSWORD not in routine.model_dump_json()
    run = client.routines.start(routine.id, {"item": "coffee"})
    held = eventually(lambda: next(admin.approvals.list(status="pending"), None))
    admin.approvals.approve(held.id)
    assert client.runs.wait(run.id).status == "succeeded"
    assert [seen.body for seen in site.hits("/buy")] == [b"item=tea", b"item=coffee"]
    schedule = client.schedules.create(routine.id, "0 7 * * mon", timezone="Europe/Paris", params={"item": "tea"})
    assert client.schedules.delete(schedule.id).id == schedule.id
