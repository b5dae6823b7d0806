"""A shop to practise on, for docs/start/tutorial.md. Sign in as ada, with tea-and-cake. Usage: python shop.py [PORT]"""

import secrets
import sys
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

COOKIE = f"shopper={secrets.token_hex(16)}"
SIGN_IN = """<h1>Sign in</h1><form method=post action=/login><label>User <input id=user name=user></label>
<label>Password <input id=password name=password type=password></label> <button>Sign in</button></form>"""
SEARCH = "<h1>Hello, Ada</h1><form><label>Product <input id=product name=product></label> <button>Find</button></form>"
PRODUCT = """<h1>{0}</h1><p>$12</p><form method=post action=/orders><input type=hidden name=product value="{0}">
<label>Quantity <input name=quantity value=1></label> <button id=buy>Buy now</button></form>"""
orders: list[str] = []


class Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        product = dict(parse_qsl(urlsplit(self.path).query)).get("product")
        self.show(PRODUCT.format(escape(product)) if product else SEARCH)

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form == {"user": "ada", "password": "tea-and-cake"}:
            self.send_response(303)
            self.send_header("Location", "/")
            self.send_header("Set-Cookie", f"{COOKIE}; HttpOnly; SameSite=Lax")
            self.end_headers()
        elif self.path == "/orders" and self.signed_in():
            orders.append(product := form.get("product", ""))
            print(f"Order {len(orders)}: {product!r}", flush=True)
            self.show(f"<h1>Thank you</h1><p>Order {len(orders)}: {escape(product)}</p>")
        else:
            self.show(SIGN_IN)

    def signed_in(self) -> bool:
        return COOKIE in self.headers.get("Cookie", "")

    def show(self, page: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Shop</title>{page if self.signed_in() else SIGN_IN}".encode())

    def log_message(self, *_: object) -> None:
        """Orders are all that it prints."""


server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if len(sys.argv) > 1 else 3000), Shop)
print(f"The shop is at http://localhost:{server.server_port}", flush=True)
server.serve_forever()
