"""Proves that a runtime works on this host, by loading a page in one of its browsers."""

import asyncio
import re
import secrets
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

import aiohttp
from aiohttp import web

from cellwright_node.browsers.runtimes.base import START_TIMEOUT_S, Runtime, RuntimeUnusableError
from cellwright_node.browsers.runtimes.choice import make_runtime
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_node.cdp.connection import CdpError, Connection
from cellwright_node.cdp.endpoint import Endpoint
from cellwright_wire.fleet import Mode

# The probe is this browser's proxy, so no name is looked up and nothing leaves the host.
_URL = "http://probe.invalid/"
_PAGE = "<script>fetch('/ran')</script>"
_HARMLESS = re.compile(r"DevTools listening|dbus/")
_GRAVE = re.compile(r"FATAL|Check failed|^bwrap:|^setpriv:|error while loading|not found|denied", re.IGNORECASE)


async def probe(runtime: Runtime, browser_id: str) -> None:
    """Raises `RuntimeUnusableError`, with the browser's own reason and the fix."""
    try:
        async with asyncio.timeout(START_TIMEOUT_S):
            await _load_page(runtime, browser_id)
    except (OSError, aiohttp.ClientError, CdpError) as error:
        ours = str(error) or f"Nothing loaded in {START_TIMEOUT_S} s. The host may be overloaded."
        reason = _reason(await runtime.output(browser_id), ours)
        raise RuntimeUnusableError(
            f"A browser cannot load a page on this host.\n{reason}\n{runtime.advice()}"
        ) from None
    finally:
        await runtime.stop(browser_id)


async def probe_host(mode: Mode, settings: RuntimeSettings) -> None:
    """The same with no node running, in folders of its own."""
    with tempfile.TemporaryDirectory(prefix="cellwright-") as name:
        own = settings.model_copy(update={"node_dir": Path(name, "node"), "socket_dir": Path(name)})
        runtime = make_runtime(mode, own)
        await runtime.prepare()
        await probe(runtime, secrets.token_hex(6))


async def _load_page(runtime: Runtime, browser_id: str) -> None:
    ran, over = asyncio.Event(), asyncio.Event()

    async def serve(request: web.BaseRequest) -> web.Response:
        if request.path == "/ran":
            ran.set()
            over.set()
        return web.Response(text=_PAGE, content_type="text/html")

    instance = await runtime.start(browser_id, pooled=False, keep_output=True)
    async with AsyncExitStack() as cleanup:
        proxy = web.ServerRunner(web.Server(serve, access_log=None), shutdown_timeout=0.01)
        await proxy.setup()
        cleanup.push_async_callback(proxy.cleanup)
        await web.SockSite(proxy, runtime.open_listener(browser_id, 0).listener).start()
        endpoint = await Endpoint.discover(instance.cdp)
        cleanup.push_async_callback(endpoint.close)
        connection = Connection(await endpoint.connect(), over.set)
        cleanup.push_async_callback(connection.close)
        await connection.browser.send("Target.createTarget", {"url": _URL})
        await over.wait()
    if not ran.is_set():
        raise RuntimeUnusableError("The browser exited as it loaded the page.")


def _reason(output: str, ours: str) -> str:
    """The first lines that tell of a failure, since a stack trace follows them. With none, what we saw ourselves."""
    lines = [line.strip()[:500] for line in output.splitlines() if line.strip() and not _HARMLESS.search(line)]
    return "\n".join([line for line in lines if _GRAVE.search(line)][:3] or [ours, *lines[-3:]])
