"""The official MCP client signs in by OAuth, and a person answers it in the console."""

import asyncio
import queue
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from cellwright_core.domains.accounts.passwords import hash_password
from cellwright_core.domains.teams.repository import add_member
from tests.business.oauth import Assistant, query_of
from tests.business.people import PASSWORD, member_of
from tests.console.looking import picture, serious_faults

pytestmark = pytest.mark.slow


def test_the_official_client_signs_in_through_the_console(stack, workspace, admin, new_page, site):
    person = member_of(stack, stack.new_workspace().id, "viewer")
    with stack.db.engine.begin() as conn:
        add_member(conn, workspace.id, person.user_id, "member")
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop.
        hashed = thread.submit(asyncio.run, hash_password(PASSWORD)).result()
    stack.sql("UPDATE users SET password_hash = :hash WHERE id = :id", hash=hashed, id=person.user_id)
    opened, url, refused = queue.Queue(), site.page("<h1>Hello</h1>"), site.page("<h1>No</h1>", other=True)

    async def open_url(address):
        opened.put(address)

    async def assistant():
        async with (
            asyncio.timeout(60),
            httpx2.AsyncClient(auth=BrowserAuth("Desk assistant", open_url=open_url), timeout=60) as http,
            Client(streamable_http_client(f"{stack.url}/mcp", http_client=http)) as client,
        ):
            calls = [("open", {"url": url}), ("scrape", {"url": refused}), ("credentials", {})]
            return [(await client.call_tool(*call)).content[0].text for call in calls]

    page = new_page()
    with ThreadPoolExecutor(1) as thread:
        answers = thread.submit(asyncio.run, assistant())
        page.goto(opened.get(timeout=30))
        page.get_by_label("Email").fill(person.email)
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("Desk assistant")).to_be_visible()
        expect(page.get_by_text("a program on your own computer")).to_be_visible()
        page.get_by_label("Workspace", exact=True).select_option(person.headers["Cellwright-Workspace"])
        expect(page.get_by_role("alert")).to_contain_text("cannot give access")
        page.get_by_label("Workspace", exact=True).select_option(workspace.id)
        page.get_by_label("Save and run routines").uncheck()
        page.get_by_text("Policy for its sessions").click()
        page.get_by_label("Blocked domains").fill("localhost")
        picture(page, "consent")
        assert serious_faults(page) == []
        page.get_by_role("button", name="Allow").click()

        # The vault was not granted, so the client comes back for it.
        page.goto(opened.get(timeout=30))
        page.get_by_label("Fill in passwords from the vault").check()
        page.get_by_role("button", name="Allow").click()
        hello, blocked, vault = answers.result()
    assert ('heading "Hello"' in hello, "blocked" in blocked, vault) == (True, True, "None.")

    wider, first = [key for key in admin.get("/v1/keys").json()["data"] if key["granted_to"]]
    assert (first["scopes"], first["policy"]["block_domains"]) == (["sessions:read", "sessions:write"], ["localhost"])
    assert "credentials:use" in wider["scopes"]
    page.goto(f"{stack.url}/console/{workspace.id}/keys")
    expect(page.get_by_role("row").filter(has_text="MCP client at 127.0.0.1")).to_have_count(2)


def test_a_refusal_and_a_bad_request_go_back_only_when_the_person_says(stack, page, admin, site):
    back = site.page("<h1>Back</h1>", "/back")
    assistant = Assistant(stack, page.person, redirect_uris=[back])
    asked = {"redirect_uri": back, "resource": f"{stack.url}/mcp"}

    page.goto(f"/oauth/authorize?{assistant.query(**asked, code_challenge_method='plain')}")
    expect(page.get_by_role("alert")).to_contain_text("code_challenge_method")
    assert site.hits("/back") == []
    page.get_by_role("link", name="Return to 127.0.0.1").click()
    expect(page.get_by_role("heading", name="Back")).to_be_visible()
    assert query_of(page.url)["error"] == "invalid_request"

    page.goto(f"/oauth/authorize?{assistant.query(**asked)}")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("heading", name="Back")).to_be_visible()
    assert query_of(page.url).items() >= {"error": "access_denied", "state": "s é", "iss": stack.url}.items()

    page.goto(f"/oauth/authorize?{assistant.query()}")
    expect(page.get_by_role("alert")).to_contain_text("Redirect URI")
    assert [key for key in admin.get("/v1/keys").json()["data"] if key["granted_to"]] == []
