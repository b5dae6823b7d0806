"""What a browser gives a page besides its markup: a clipboard, file pickers, HTTP sign-in and a device."""

# ruff: noqa: E501 - pages are written in place

import base64
import hashlib
import re

import pytest
from aiohttp import web

from tests.page.helpers import failure

COPIES = {
    "api": "navigator.clipboard.writeText('one').then(() => o.textContent = 'Copied')",
    "item": "navigator.clipboard.write([new ClipboardItem({'text/plain': new Blob(['two'], {type: 'text/plain'})})]).then(() => o.textContent = 'Copied')",
    "command": "f.value = 'three'; f.select(); document.execCommand('copy'); o.textContent = 'Copied'",
    "event": "document.oncopy = (e) => { e.clipboardData.setData('text/plain', 'four'); e.preventDefault() }; document.execCommand('copy'); o.textContent = 'Copied'",
}
PAGE = "".join(f'<button id={name} onclick="{code}">{name}</button>' for name, code in COPIES.items()) + (
    '<input id=f><button id=read onclick="navigator.clipboard.readText().then((text) => o.textContent = `Read: ${text}.`)">Read</button><p id=o>'
)


def test_each_session_has_a_clipboard_of_its_own(session, page_client, site, show):
    show(PAGE)
    for name, text in zip(COPIES, ["one", "two", "three", "four"], strict=True):
        assert "Copied" in session.click(f"#{name}").snapshot
        assert session.clipboard() == text
    with page_client.sessions.create(site.page(PAGE), tier="shared", record=False) as other:
        other.press("Control+v", "#f")
        assert (other.clipboard(), other.evaluate("f.value")) == ("", "")
    show(PAGE, other=True)
    assert "Read: ." in session.click("#read").snapshot
    session.press("Control+v", "#f")
    assert session.evaluate("f.value") == "four"
    session.clipboard("Given")
    assert "Read: Given." in session.click("#read").snapshot


def test_the_clipboard_never_holds_a_value_from_the_vault(stack, workspace, client, site):
    stack.sdk(workspace.admin_key).credentials.create(
        "shop", origins=[site.origin], fields={"username": "ada", "password": "hunter2-secret"}
    )
    page = (
        "<input id=p type=password><input id=f><button onclick='navigator.clipboard.writeText(p.value)'>Copy</button>"
    )
    with client.sessions.create(site.page(page), tier="shared") as session:
        session.fill_credential("#p", "shop", "password")
        session.click("button")
        assert session.clipboard() == "[redacted]"
        assert failure(session, "press", selector="#f", key="Control+v").code == "secret_protected"


def test_a_file_picker_takes_an_upload_and_a_folder_picker_is_refused(session, show):
    show("""<button id=a onclick="showOpenFilePicker().then(async ([handle]) => o.textContent = await (await handle.getFile()).text())">Open</button>
    <button id=b onclick="showDirectoryPicker()">Folder</button><p id=o>""")
    file = session.add_file(b"From the file", "note.txt")
    assert "From the file" in session.upload("#a", file).snapshot
    assert failure(session, "upload", selector="#b", files=[file.id]).code == "wrong_element"


def md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


def guarded(scheme):
    async def handler(request):
        given = request.headers.get("Authorization", "")
        if scheme == "Basic":
            is_right = given == "Basic " + base64.b64encode(b"ada:hunter2-secret").decode()
        else:
            fields = dict(re.findall(r'(\w+)="?([^",]*)', given))
            is_right = fields.get("response") == md5(
                md5("ada", "Staff", "hunter2-secret"), "n", md5("GET", request.path)
            )
        if is_right:
            return web.Response(text=f"Welcome to {request.path}. {given}")
        return web.Response(status=401, text="No", headers={"WWW-Authenticate": f'{scheme} realm="Staff", nonce="n"'})

    return handler


@pytest.mark.parametrize("scheme", ["Basic", "Digest"])
def test_an_http_challenge_is_reported_and_answered_from_the_vault(stack, workspace, client, site, scheme):
    vault, base = stack.sdk(workspace.admin_key).credentials, site.route(guarded(scheme), "/staff/*")
    vault.create("right", origins=[site.origin], fields={"username": "ada", "password": "hunter2-secret"})
    vault.create("wrong", origins=[site.origin], fields={"username": "ada", "password": "another-secret"})
    with client.sessions.create(tier="shared", policy={"block_resources": ["image"]}) as session:
        session.navigate(f"{site.other_origin}/staff/a")
        assert failure(session, "authenticate", credential="right").code == "origin_not_allowed"
        challenge = session.navigate(f"{base}a").challenge
        assert (challenge.scheme, challenge.realm, challenge.origin) == (scheme.lower(), "Staff", site.origin)
        assert failure(session, "authenticate", credential="wrong").code == "no_effect"
        step = session.authenticate("right")
        assert ("Welcome" in step.snapshot, step.challenge) == (True, None)
        assert base64.b64encode(b"ada:hunter2-secret").decode() not in step.snapshot
        assert "Welcome to /staff/b" in session.navigate(f"{base}b").snapshot
        assert failure(session, "authenticate", credential="right").code == "not_found"


def test_a_device_has_its_size_touch_place_and_colours(page_client, site):
    url = site.page("<button ontouchstart='window.touched = true' onclick='this.append(` tapped`)'>Go</button>")
    options = {"device": "iphone", "geolocation": {"latitude": 59.9, "longitude": 10.7}, "color_scheme": "dark"}
    with page_client.sessions.create(url, tier="shared", **options) as phone:
        assert "Go tapped" in phone.click("button").snapshot
        facts = "[innerWidth, touched, /iPhone/.test(navigator.userAgent), matchMedia('(pointer: coarse) and (prefers-color-scheme: dark)').matches]"
        assert phone.evaluate(facts) == [393, True, True, True]
        assert (
            phone.evaluate(
                "new Promise((ok, no) => navigator.geolocation.getCurrentPosition((p) => ok(p.coords.latitude), no))"
            )
            == 59.9
        )
