"""The extension, loaded in a full Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from tests.console.looking import ROOT, press, serious_faults

BUILT = ROOT / "clients" / "extension" / "dist"
SIGN_IN = """<script>localStorage.token = "t-1";
const opening = indexedDB.open("auth");
opening.onupgradeneeded = () => opening.result.createObjectStore("users").put({name: "Ada"}, "me");
opening.onsuccess = () => document.title = "ready"</script>"""
READ_USER = """new Promise(done => indexedDB.open("auth").onsuccess = ({target: {result}}) =>
result.transaction("users").objectStore("users").get("me").onsuccess = ({target}) => done(target.result))"""


@pytest.fixture
def popup(chromium, full_chromium, tmp_path, stack, admin):
    """Connected, in a tab. No test can answer Chrome's permission prompt, so this copy has the hosts from the start."""
    folder = shutil.copytree(BUILT, tmp_path / "extension")
    manifest = json.loads((folder / "manifest.json").read_text())
    granted = {"host_permissions": ["*://localhost/*", "*://127.0.0.1/*"]}
    (folder / "manifest.json").write_text(json.dumps(manifest | granted))
    flags = ["--headless=new", f"--disable-extensions-except={folder}", f"--load-extension={folder}"]
    options = {"executable_path": full_chromium, "headless": False, "args": flags}
    with chromium.launch_persistent_context(tmp_path / "profile", **options) as context:
        worker = context.service_workers[0] if context.service_workers else context.wait_for_event("serviceworker")
        page = context.pages[0]
        page.goto(worker.url.replace("background.js", "popup.html"))
        scopes = ["profiles:use", "sessions:read", "approvals:decide"]
        key = admin.post("/v1/keys", json={"name": "Extension", "scopes": scopes}).json()["key"]
        page.get_by_label("Server").fill(f"{stack.url.removeprefix('http://')}/console/ ")
        page.get_by_label("API key").fill(key)
        press(page, "Connect")
        expect(page.get_by_role("button", name="Disconnect")).to_be_visible()
        yield page


def test_it_is_installed_with_access_to_no_site():
    manifest = json.loads((BUILT / "manifest.json").read_text())
    assert manifest.keys().isdisjoint({"host_permissions", "content_scripts", "externally_connectable"})


def test_a_session_uses_the_login_that_it_sent(popup, client, site):
    tab = popup.context.new_page()
    tab.goto(site.page("", headers={"Set-Cookie": "unrelated=1"}))
    tab.goto(site.page(SIGN_IN, other=True, headers={"Set-Cookie": "sid=secret; HttpOnly; SameSite=Lax"}))
    expect(tab).to_have_title("ready")
    popup.reload()
    popup.get_by_label("Profile").fill("work/mail")
    press(popup, "Send login")
    expect(popup.get_by_text("Sent 1 cookie and")).to_be_visible()
    assert serious_faults(popup) == []

    session = client.sessions.create(site.page("", "/inbox", other=True), profile={"name": "work/mail"})
    assert site.hits("/inbox")[0].headers["Cookie"] == "sid=secret"
    assert (session.evaluate("localStorage.token"), session.evaluate(READ_USER)) == ("t-1", {"name": "Ada"})
    assert client.profiles.get("work/mail").sites == ["localhost"]


def test_it_shows_and_decides_approvals(popup, client, site):
    html = "<button onclick=\"fetch('/paid', {method: 'POST'})\">Pay now</button>"
    session = client.sessions.create(site.page(html), policy={"approvals": "destructive"})
    assert session.act([{"type": "click", "selector": "button"}]).approval
    expect(popup.get_by_role("article")).to_contain_text("Pay now")
    assert popup.evaluate("chrome.action.getBadgeText({})") == "1"
    press(popup, "Approve")
    expect(popup.get_by_text("No action is waiting")).to_be_visible()
    assert len(site.hits("/paid")) == 1
