"""Screens say what is so now, in a person's words, and offer only what will be allowed."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from aiohttp import web
from playwright.sync_api import expect

from cellwright_core.domains.accounts.repository import find_user
from cellwright_core.domains.teams.repository import add_member
from cellwright_core.workflows.accounts.web_sessions import Device, start_session
from tests.console.looking import picture, press
from tests.harness.ports import free_ports


def test_each_tab_keeps_its_workspace_and_outlasts_a_new_sign_in(page, stack, workspace):
    other = stack.new_workspace()
    with stack.db.engine.begin() as conn:
        add_member(conn, other.id, page.person.user_id, "owner")
        cookie = start_session(conn, find_user(conn, page.person.email), Device("127.0.0.1", "test"), "test").cookie
    page.goto(f"/console/settings?workspace={workspace.id}")
    expect(page).to_have_url(f"/console/{workspace.id}/settings")
    second = page.context.new_page()
    second.goto("/console/settings")
    second.get_by_label("Workspace", exact=True).select_option(other.id)
    expect(second.get_by_text(other.id)).to_be_visible()
    page.reload()
    expect(page.get_by_text(workspace.id)).to_be_visible()
    second.go_back()
    expect(second.get_by_text(workspace.id)).to_be_visible()

    page.context.add_cookies([{"name": "cellwright_session", "value": cookie, "url": stack.url}])
    page.get_by_label("Name").fill("Renamed")
    press(page, "Rename")
    expect(page.get_by_text("The workspace is renamed.")).to_be_visible()


@pytest.mark.slow
def test_the_menu_follows_a_role_and_the_audit_log_names_the_keys_that_went(signed_in, admin):
    zone = "Pacific/Kiritimati" if datetime.now(ZoneInfo("UTC")).hour >= 11 else "Pacific/Pago_Pago"
    owner, member = signed_in(timezone_id=zone), signed_in("admin")
    member.person.post("/v1/keys", json={"name": "Nightly"})
    owner.goto("/console/keys")
    expect(owner.get_by_role("row", name="Nightly")).to_contain_text(member.person.email.partition("@")[0])
    member.goto("/console/team")
    expect(member.get_by_role("row", name=owner.person.email)).to_be_visible()
    expect(member.get_by_role("button", name="Remove")).to_have_count(0)
    admin.patch(path := f"/v1/workspace/members/{member.person.user_id}", json={"role": "viewer"})
    expect(member.get_by_role("link", name="API keys")).to_be_hidden()
    admin.delete(path)
    member.get_by_role("link", name="Sessions").click()
    expect(member.get_by_text("You are in no workspace")).to_be_visible()
    expect(member.get_by_role("button", name="New workspace")).to_have_count(0)

    today = datetime.now(ZoneInfo(zone)).date()
    owner.goto(f"/console/audit?from={today}&to={today}")
    expect(owner.get_by_role("row", name="key.revoked")).to_contain_text("Nightly")


@pytest.mark.slow
def test_a_webhook_shows_its_receiver_going_down_and_coming_back(page, admin, site):
    statuses = [500]

    async def receiver(_request):
        return web.Response(status=statuses[-1])

    hook = admin.post("/v1/webhooks", json={"url": site.route(receiver)}).json()
    path = f"/v1/webhooks/{hook['id']}"
    page.goto(f"/console/webhooks/{hook['id']}")
    expect(page.locator(".facts")).to_contain_text("Enabled")
    admin.post(f"{path}/ping")
    expect(page.locator(".facts")).to_contain_text("Failing")
    press(page, "Edit")
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert admin.get(path).json()["failing_since"]
    statuses.append(200)
    admin.post(f"{path}/ping")
    expect(page.locator(".facts")).to_contain_text("Enabled")
    admin.patch(path, json={"url": f"http://127.0.0.1:{free_ports()}"})
    press(page, "Send a test")
    expect(page.get_by_role("table")).to_contain_text("Check that the receiver is running")


def test_faults_are_in_plain_words_beside_their_fields(page, admin):
    page.goto("/console/keys")
    press(page, "Key for the extension")
    for box in page.locator("[name=scopes]:checked").element_handles():
        box.uncheck()
    press(page, "Create key")
    expect(page.get_by_role("group", name="Scopes").get_by_role("alert")).to_have_text("Give at least one.")

    login = {"name": "shop", "origins": ["a.test"], "fields": {"password": "secret", "pin": "1"}}
    admin.post("/v1/credentials", json=login)
    page.goto("/console/vault")
    press(page, "Edit")
    page.get_by_text("More", exact=True).click()
    (ids := page.get_by_label("Only for these key ids")).fill("support")
    press(page, "Save credential")
    expect(ids).to_have_accessible_description("This is not a whole id. Copy it again.")
    picture(page, "fault")
    ids.clear()
    page.get_by_role("checkbox", name="pin").check()
    press(page, "Save credential")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert admin.get("/v1/credentials/shop").json()["fields"] == ["password"]

    page.goto("/console/profiles")
    press(page, "New profile")
    page.get_by_label("Name").fill("work")
    page.get_by_label("Import").set_input_files({"name": "a.json", "mimeType": "application/json", "buffer": b"{"})
    press(page, "Create")
    expect(page.get_by_label("Import")).to_have_accessible_description(re.compile("Nothing was imported"))
    assert admin.get("/v1/profiles").json()["data"] == []


def test_exports_have_names_the_first_key_stays_and_a_dead_link_says_so(page):
    for section, link, name in (("account", "Export", "cellwright-account.json"), ("audit", "Export CSV", "audit.csv")):
        page.goto(f"/console/{section}")
        with page.expect_download() as started:
            page.get_by_role("link", name=link).click()
        assert started.value.suggested_filename == name

    page.get_by_role("link", name="Get started").click()
    expect(page.get_by_text("pip install")).to_be_visible()
    press(page, "Create an API key")
    code = page.locator("pre", has_text="cw_").inner_text()
    page.get_by_role("link", name="Usage").click()
    page.get_by_role("link", name="Get started").click()
    expect(page.locator("pre", has_text="cw_")).to_have_text(code)

    page.goto("/console/reset#token=lnk_1.spent")
    expect(page.get_by_role("link", name="Ask for a new link")).to_be_visible()
    expect(page.get_by_label("New password")).to_have_count(0)
