import base64
import io
import itertools
import re
from contextlib import asynccontextmanager

import httpx2
import pytest
from aiohttp import web
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from PIL import Image

from cellwright.config import Local
from cellwright.mcp.files import LocalFiles
from cellwright_cli.embedded.client_settings import save_local
from cellwright_wire.errors import ForbiddenError
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually


@asynccontextmanager
async def connect(stack, key, mode="auto"):
    """The official client, behind what a load balancer does: a public Host, and each request to another replica."""
    ports = itertools.cycle(range(stack.port, stack.port + len(stack.replicas)))

    async def alternate(request):
        request.url = request.url.copy_with(port=next(ports))
        request.headers["Host"] = "browsers.example.com"

    options = {"headers": {"Authorization": f"Bearer {key}"}, "event_hooks": {"request": [alternate]}, "timeout": 60}
    async with (
        httpx2.AsyncClient(**options) as http,
        Client(streamable_http_client(f"{stack.url}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


def ref(text, name):
    return re.search(rf'"{name}".*\[ref=(\w+)\]', text)[1]


def session_in(text):
    return re.match(r"Session: (\w+)", text)[1]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_form_of_several_pages_through_alternating_replicas(stack, workspace, site, mode):
    site.page("<h1>Thank you</h1>", "/done")
    site.page(
        """<form action=/done method=post>
        <label>Country <select name=country><option>France<option>Japan</select></label>
        <label><input type=checkbox name=terms> Agree</label><button>Send</button></form>""",
        "/second",
    )
    first = site.page(
        "<form action=/second method=post><label>Name <input name=name></label><button>Next</button></form>"
    )

    async with connect(stack, workspace.api_key, mode) as client:
        page = await call(client, "open", url=first)
        session = session_in(page)
        actions = [
            {"type": "fill", "ref": ref(page, "Name"), "text": "Zoë"},
            {"type": "click", "ref": ref(page, "Next")},
        ]
        page = await call(client, "act", session=session, actions=actions)
        actions = [
            {"type": "select", "ref": ref(page, "Country"), "options": ["Japan"]},
            {"type": "check", "ref": ref(page, "Agree")},
            {"type": "click", "ref": ref(page, "Send")},
        ]
        assert 'heading "Thank you"' in await call(client, "act", session=session, actions=actions)
        assert "# Thank you" in await call(client, "read", session=session)
        assert session in await call(client, "sessions")
        assert "is closed" in await call(client, "close", session=session)
    assert [site.hits(path)[0].body for path in ("/second", "/done")] == [b"name=Zo%C3%AB", b"country=Japan&terms=on"]


async def test_the_tool_list_is_small_and_names_every_action(stack, workspace):
    async with connect(stack, workspace.api_key) as client:
        listing = await client.list_tools()
    assert len(listing.tools) <= 16
    assert len(listing.model_dump_json(by_alias=True, exclude_none=True)) < 8000
    [act] = [tool for tool in listing.tools if tool.name == "act"]
    assert "drag(from,to)" in act.input_schema["properties"]["actions"]["items"]["description"]


async def test_errors_say_what_to_do_next(stack, workspace, site):
    async with connect(stack, workspace.api_key) as client:
        page = await call(client, "open", url=site.page("<button>Go</button>"))
        session = session_in(page)
        actions = [{"type": "reload"}, {"type": "click", "ref": ref(page, "Go")}, {"type": "press", "key": "Enter"}]
        stale = await call(client, "act", session=session, actions=actions, fails=True)
        assert "Action 2 failed, stale_ref" in stale
        assert "The 1 after it did not run." in stale
        assert ref(stale, "Go") != ref(page, "Go")
        assert "give one target" in await call(client, "act", session=session, actions=[{"type": "click"}], fails=True)
        await call(client, "close", session=session)
        assert "Create a new one" in await call(client, "snapshot", session=session, fails=True)
    async with connect(stack, stack.api_key) as stranger:
        assert "not_found" in await call(stranger, "snapshot", session=session, fails=True)


def test_mcp_needs_a_key(stack):
    assert stack.http("").post("/mcp", json={}).status_code == 401


async def test_a_very_tall_page_comes_in_tiles_with_their_scale(stack, workspace, site):
    async with connect(stack, workspace.api_key) as client:
        session = session_in(await call(client, "open", url=site.page("<body style='margin:0;height:20000px'>Top")))
        note, *tiles = (await client.call_tool("screenshot", {"session": session, "full_page": True})).content
    assert re.fullmatch(r"Tiles 1 to 4 of 1\d, from the top down, at scale 0\.\d+\. Pass tile=5 for more\.", note.text)
    assert [max(Image.open(io.BytesIO(base64.b64decode(tile.data))).size) for tile in tiles] == [1568] * 4


UPLOAD_AND_DOWNLOAD = """<label>Pick
<input type=file onchange="document.title = files[0].name + ':' + files[0].size"></label>
<a href=/report>Report</a>"""


async def report(_request):
    return web.Response(text="a,b\n1,2\n", headers={"Content-Disposition": "attachment; filename=report.csv"})


async def download_id(client, session, page):
    actions = [{"type": "click", "ref": ref(page, "Report")}, {"type": "wait", "download": True}]
    return re.search(r"Download (\w+)", await call(client, "act", session=session, actions=actions))[1]


async def test_files_over_http(stack, workspace, site):
    site.route(report, "/report")
    async with connect(stack, workspace.api_key) as client:
        page = await call(client, "open", url=site.page(UPLOAD_AND_DOWNLOAD))
        session = session_in(page)
        assert "a.txt:3" in await call(
            client, "upload", session=session, ref=ref(page, "Pick"), file_name="a.txt", text="é!"
        )
        assert "1,2" in await call(client, "download", session=session, file=await download_id(client, session, page))


async def test_stdio_moves_local_files_and_leaves_its_sessions_open(stack, workspace, client, site, tmp_path):
    site.route(report, "/report")
    (tmp_path / "résumé.pdf").write_bytes(bytes(1234))
    env = {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
    async with Client(StdioServerParameters(command=COMMAND[0], args=["mcp"], env=env, cwd=tmp_path)) as stdio:
        page = await call(stdio, "open", url=site.page(UPLOAD_AND_DOWNLOAD))
        session = session_in(page)
        assert "résumé.pdf:1234" in await call(
            stdio, "upload", session=session, ref=ref(page, "Pick"), paths=["résumé.pdf"]
        )
        await call(stdio, "download", session=session, file=await download_id(stdio, session, page), path=".")
        assert "Title" in await call(stdio, "scrape", url=site.page("<h1>Title</h1>"))
    assert (tmp_path / "report.csv").read_text() == "a,b\n1,2\n"
    assert client.sessions.attach(session).click(ref(page, "Report")).ok


@pytest.mark.slow
async def test_an_idle_session_sleeps_and_the_next_call_wakes_it(stack, workspace, client, site):
    async with connect(stack, workspace.api_key) as mcp:
        page = await call(
            mcp, "open", url=site.page("<input aria-label=Name>"), options={"policy": {"idle_timeout_s": 2}}
        )
        session = session_in(page)
        await call(mcp, "act", session=session, actions=[{"type": "fill", "ref": ref(page, "Name"), "text": "Ada"}])
        assert client.sessions.get(session_in(await call(mcp, "fork", session=session))).info.on_idle == "sleep"
        eventually(lambda: client.sessions.get(session).info.status == "sleeping")
        assert f"{session} sleeping" in await call(mcp, "sessions")
        woken = await call(mcp, "snapshot", session=session)
    assert ("older refs are stale" in woken, "Ada" in woken) == (True, True)


def test_a_model_cannot_name_just_any_local_path(tmp_path, monkeypatch):
    for name in ("project", "temporary", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "project" / "link").symlink_to(tmp_path / "elsewhere")
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "temporary"))
    assert LocalFiles().check("docs/a.pdf") == tmp_path / "project" / "docs" / "a.pdf"
    for path in (".env", ".git/config", "../elsewhere/a", "link/a"):
        with pytest.raises(ForbiddenError):
            LocalFiles().check(path)
    assert LocalFiles([tmp_path / "elsewhere"]).check("link/a")


def test_the_data_folder_is_refused_wherever_it_is(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    save_local(Local("http://127.0.0.1:1", "", str(tmp_path / "data")))
    assert LocalFiles([tmp_path]).check(str(tmp_path / "report.pdf"))
    with pytest.raises(ForbiddenError, match="own data folder"):
        LocalFiles([tmp_path]).check(str(tmp_path / "data" / "secrets.json"))
