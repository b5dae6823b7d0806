"""A site that takes a password and a code, and is careless with both."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pyotp
from aiohttp import web

USER = "ada@example.com"
PASSWORD = 'Zq7xK"vé <9&>/ wRt5mPa'
PIECES = ["Zq7xK", "wRt5mPa"]
"""In every way of writing the password that keeps its letters."""
SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXQ"
LOGIN = "<meta charset=utf-8><input id=user><input id=pass type=password><input id=note>"


def fill(selector, field, credential="bank"):
    return {"type": "fill_credential", "selector": selector, "credential": credential, "field": field}


def leaks(data):
    encoded = base64.b64encode(PASSWORD.encode()).decode()[:16]
    return [piece for piece in [*PIECES, SEED, encoded] if piece.lower().encode() in data.lower()]


def serve_bank(site):
    """Returns the URL of its sign-in page."""

    def page(body):
        return web.Response(text=f"<!doctype html>{body}", content_type="text/html")

    async def check_password(request):
        form = await request.post()
        if (form["user"], form["pass"]) != (USER, PASSWORD):
            return page("Wrong password")
        boxes = "<input name=d maxlength=1 size=1 oninput='this.nextElementSibling.focus()'>" * 6
        return page(f"<form method=post action=/code><div id=code>{boxes}</div><button>Verify</button></form>")

    async def check_code(request):
        if not pyotp.TOTP(SEED).verify("".join((await request.post()).getall("d")), valid_window=1):
            return page("Wrong code")
        raise web.HTTPFound(f"/home?p={quote_plus(PASSWORD)}")

    async def home(_request):
        shown = html.escape(PASSWORD)
        return page(f"""<title>{shown}</title><h1>Welcome {USER}</h1>
            <p style="color: red; font-size: 40px; margin: 0">{shown}</p>
            <a href="/export?p={quote(PASSWORD)}">Export</a> <input value="{shown}"> <img alt="{shown}">
            <button aria-label="{"x" * 290}{shown}" onclick="alert(p)">Remind</button> <p>{"y" * 990}{shown}</p>
            <script>const p = {json.dumps(PASSWORD)}; localStorage.p = p;
            console.log("z".repeat(3990) + p); console.log({{long: "w".repeat(40) + p + "w".repeat(90)}}, [p]);
            console.log(btoa(unescape(encodeURIComponent(p)))); fetch("/{"v" * 1960}?" + encodeURIComponent(p));
            throw new Error(p)</script>""")

    async def export(_request):
        return web.Response(text=f"login,{PASSWORD}", headers={"Content-Disposition": "attachment; filename=a.csv"})

    for handler, path in [(check_password, "/password"), (check_code, "/code"), (home, "/home"), (export, "/export")]:
        site.route(handler, path)
    return site.page("""<meta charset=utf-8><form method=post action=/password><input id=user name=user>
        <input id=pass name=pass type=password
            oninput="console.log(this.value); this.setAttribute('value', this.value)">
        <button>Sign in</button></form>""")
