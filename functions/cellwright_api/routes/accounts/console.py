"""The console and the embeddable live page, which are static files that use the public API."""

import gzip
import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from litestar import Response, Router, get
from litestar.params import FromPath, FromQuery
from litestar.response import Redirect

from cellwright_api.web.access import PUBLIC, AnyRequest, ThePlane
from cellwright_core.domains.live.tickets import read_pass
from cellwright_wire.errors import NOT_FOUND, AuthenticationError

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; font-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
)
_MEDIA_TYPES = {
    "html": "text/html",
    "js": "text/javascript",
    "css": "text/css",
    "svg": "image/svg+xml",
    "woff2": "font/woff2",
    "txt": "text/plain",
}


@dataclass(frozen=True)
class _Asset:
    media_type: str
    body: bytes
    gzipped: bytes
    etag: str


@cache
def _assets() -> dict[str, _Asset]:
    assets = {}
    for file in (files("cellwright_api") / "static").iterdir():
        body = file.read_bytes()
        etag = f'W/"{hashlib.sha256(body).hexdigest()[:32]}"'
        assets[file.name] = _Asset(_MEDIA_TYPES[file.name.rpartition(".")[2]], body, gzip.compress(body, 5), etag)
    return assets


def _serve(request: AnyRequest, name: str, ancestors: str = "") -> Response[bytes]:
    if (asset := _assets().get(name)) is None:
        raise NOT_FOUND("The console has no such file.")
    # Names carry no hash, since during an upgrade a page and its script may come from different replicas.
    headers = {
        "Content-Security-Policy": f"{_POLICY}; frame-ancestors {ancestors or repr('none')}",
        "Cache-Control": "no-cache",
        "ETag": asset.etag,
        "Referrer-Policy": "strict-origin",
        "Vary": "Accept-Encoding",
        "X-Content-Type-Options": "nosniff",
    }
    if request.headers.get("if-none-match") == asset.etag:
        return Response(b"", status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(asset.gzipped, media_type=asset.media_type, headers=headers | {"Content-Encoding": "gzip"})
    return Response(asset.body, media_type=asset.media_type, headers=headers)


@get("/")
async def front_door() -> Redirect:
    return Redirect("/console/")


@get(["/console", "/console/{rest:path}"])
async def console_page(request: AnyRequest) -> Response[bytes]:
    return _serve(request, "console.html")


@get("/static/{name:str}")
async def static_file(request: AnyRequest, name: FromPath[str]) -> Response[bytes]:
    return _serve(request, name)


@get("/live/{session_id:str}")
async def live_page(
    request: AnyRequest, plane: ThePlane, session_id: FromPath[str], ticket: FromQuery[str] = ""
) -> Response[bytes]:
    """A link that has lapsed, or that never was one, still gets the page, which then says so."""
    try:
        ancestors = " ".join(read_pass(plane.signer, session_id, ticket).embed_origins)
    except AuthenticationError:
        ancestors = ""
    return _serve(request, "live.html", ancestors)


ROUTES = [
    Router("/", route_handlers=[front_door, console_page, static_file, live_page], opt=PUBLIC, include_in_schema=False)
]
