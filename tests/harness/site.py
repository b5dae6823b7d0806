"""A web server on loopback, whose pages each test makes for itself."""

import asyncio
import itertools
import threading
from dataclasses import dataclass

from aiohttp import web


@dataclass(frozen=True)
class Seen:
    method: str
    host: str
    path: str
    headers: dict
    body: bytes


class Site:
    """`origin` and `other_origin` are the same server, but two sites to a browser."""

    def __init__(self, tls=None):
        self._tls = tls
        self.requests = []
        self._handlers = {}
        self._numbers = itertools.count(1)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        scheme = "https" if tls else "http"
        self.origin = f"{scheme}://127.0.0.1:{self.port}"
        self.other_origin = f"{scheme}://localhost:{self.port}"

    def route(self, handler, path=None, *, other=False):
        """Serves an aiohttp handler, and returns its URL. A path that ends in "/*" takes everything below it."""
        path = path or f"/{next(self._numbers)}"
        self._handlers[path] = handler
        return f"{self.other_origin if other else self.origin}{path.removesuffix('*')}"

    def page(self, html, path=None, *, other=False, headers=None):
        async def handler(_request):
            return web.Response(text=f"<!doctype html>{html}", content_type="text/html", headers=headers)

        return self.route(handler, path, other=other)

    def redirect(self, to):
        async def handler(_request):
            raise web.HTTPFound(to)

        return self.route(handler)

    def folder(self, folder, path):
        async def handler(request):
            return web.FileResponse(folder / request.path.removeprefix(f"{path}/"))

        return self.route(handler, f"{path}/*")

    def hits(self, path):
        return [seen for seen in self.requests if seen.path == path]

    def close(self):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**30)
        app.router.add_route("*", "/{path:.*}", self._dispatch)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        return self._runner.addresses[0][1]

    async def _stop(self):
        await self._runner.cleanup()

    async def _dispatch(self, request):
        self.requests.append(
            Seen(request.method, request.host, request.path, dict(request.headers), await request.read())
        )
        folder = f"/{request.path.split('/')[1]}/*"
        handler = self._handlers.get(request.path) or self._handlers.get(folder)
        if handler is None:
            raise web.HTTPNotFound
        return await handler(request)
