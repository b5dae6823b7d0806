"""The vendors' SDKs ask for one page, so nothing may be left off it unseen."""

import json

from cellwright_api.routes.vendors.browserbase import routes as browserbase
from cellwright_core.domains.keys.authentication import authenticate


async def test_a_match_behind_a_full_page_of_others_is_listed(stack, plane, workspace, client, monkeypatch):
    sessions = [client.sessions.create(tier="shared") for _ in range(3)]
    for session in sessions:
        session.close()
    stack.sql("update sessions set end_reason = 'node_lost' where id = :id", id=sessions[0].id)
    monkeypatch.setattr(browserbase, "MAX_LIMIT", 2)
    caller = await authenticate(plane.db, plane.directory, workspace.api_key)
    assert [found["id"] for found in await browserbase.list_sessions.fn(plane, caller, status="ERROR")] == [
        sessions[0].id
    ]


async def test_logs_are_whole_however_many_pages_they_fill(plane, workspace, client, site, monkeypatch):
    with client.sessions.create(site.page("<script>for (n = 0; n < 7; n++) console.log(n)</script>")) as session:
        monkeypatch.setattr(browserbase, "MAX_LIMIT", 2)
        stream = await browserbase.list_logs.fn(
            plane, await authenticate(plane.db, plane.directory, workspace.api_key), session.id
        )
        logs = json.loads(b"".join([chunk async for chunk in stream.iterator]))
    logged = [log["request"]["params"]["args"][0]["value"] for log in logs if log["method"].startswith("Runtime")]
    assert logged == list("0123456")
