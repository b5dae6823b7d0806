import asyncio
import re
from pathlib import Path

from aiohttp import web

PYTHON_DOCS = Path("/usr/share/doc/python3.11/html")


def ref(snapshot, text):
    """The ref of the one line that has this text."""
    (line,) = [line for line in str(snapshot).splitlines() if text in line and "[ref=" in line]
    return re.search(r"\[ref=(e\d+)\]", line)[1]


def bare(snapshot):
    """Without the numbers of its refs."""
    return re.sub(r"\[ref=e\d+\]", "[ref]", str(snapshot))


def failure(session, kind, /, **fields):
    step = session.act([{"type": kind, **fields}])
    assert not step.ok, step
    return step.failure


def slowly(text, seconds, content_type="text/html"):
    async def handler(_request):
        await asyncio.sleep(seconds)
        return web.Response(text=text, content_type=content_type)

    return handler


async def never(_request):
    await asyncio.Event().wait()


def attachment(body, name):
    async def handler(_request):
        return web.Response(body=body, headers={"Content-Disposition": f'attachment; filename="{name}"'})

    return handler
