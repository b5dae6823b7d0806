"""One session's WebDriver commands. ChromeDriver runs them, and keeps the WebDriver session across our restarts."""

import asyncio
import base64
import json
from contextlib import ExitStack, suppress
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

from pydantic import ValidationError

from cellwright_node.browsers.driver import Driver, Reply
from cellwright_node.cdp.connection import CdpError
from cellwright_node.session.cdp_commands import CloseSession, Forward, Refuse
from cellwright_node.session.driver_detour import DriverDetour
from cellwright_node.session.lifecycle import Session, State
from cellwright_node.session.services import Services
from cellwright_node.session.webdriver_rules import Json, allowed_capabilities, judge_cdp, read_object, reason_of
from cellwright_protocol.webdriver import IN_SESSION, MAX_COMMAND_BYTES, error_body
from cellwright_wire.errors import INVALID_REQUEST, TOO_LARGE
from cellwright_wire.results import File
from cellwright_wire.sessions import EndReason, Viewport

_QUIT_WITHIN_S = 2


def unknown_session() -> Reply:
    message = "This WebDriver session has quit, was replaced by a later one, or went with its browser. Start another."
    return Reply(404, error_body("invalid session id", message))


class WebDriver:
    def __init__(self, session: Session, services: Services, driver: Driver) -> None:
        self._session = session
        self._clients = session.cdp_clients
        self._services = services
        self._driver = driver
        self._pages = services.context.pages

    async def run(self, method: str, path: str, body: bytes) -> Reply:
        if (method, path) == ("GET", "/status"):
            return _value({"ready": True, "message": "Ready for a new session."})
        if (method, path) == ("POST", "/session"):
            async with self._driver.starting_session:
                return await self._start(_parameters(body))
        if not (match := IN_SESSION.fullmatch(path)):
            return Reply(404, error_body("unknown command", f"There is no command {method} {path[:200]}."))
        if not await self.has(match["id"]):
            return unknown_session()
        command = match["command"]
        if (method, command) == ("DELETE", ""):
            reply = await self._driver.call(method, path)
            await self.forget(match["id"])
            return reply
        if command in ("/se/file", "/file"):  # Selenium's name for an upload, and ChromeDriver's.
            return await self._driver.call(method, f"/session/{match['id']}/file", body)
        parameters = _parameters(body) if method == "POST" else {}
        if command == "/se/files":
            return await self._serve_downloads(method, parameters)
        if "cmd" in parameters:
            return await self._run_cdp(path, parameters)
        reply = await self._driver.call(method, path, body)
        if method == "POST" and reply.status == 200:
            await self._follow(match["id"], command, parameters)
        return reply

    async def has(self, webdriver_id: str) -> bool:
        """Whether this is the browser's WebDriver session. After a restart, only ChromeDriver knows."""
        if self._clients.webdriver_id is None:
            known = (await self._driver.call("GET", f"/session/{webdriver_id}/timeouts")).status == 200
            if known and self._clients.webdriver_id is None:
                self._clients.webdriver_id = webdriver_id
        if is_current := self._clients.webdriver_id == webdriver_id:
            self._clients.driven_by(webdriver_id)
        return is_current

    async def forget(self, webdriver_id: str) -> None:
        """Once the WebDriver session has ended."""
        if self._clients.webdriver_id == webdriver_id:
            self._clients.webdriver_id = None
            await after_client(self._session, self._services)

    async def _start(self, request: Json) -> Reply:
        """It replaces any earlier one, whose program has most likely died without quitting."""
        always, choices = allowed_capabilities(request)
        self._services.vault.allow_script()
        await self._session.recorder.before_action()  # So that ChromeDriver does not meet the recorder's helper page.
        if earlier := self._clients.webdriver_id:
            await self._quit(earlier)
        tab = await self._pages.tabs.current()
        reply = await self._attach(always, choices)
        if reply.status != 200:
            return reply
        started = json.loads(reply.body)["value"]
        self._clients.driven_by(webdriver_id := started["sessionId"])
        window = {"handle": tab.target_id}
        await self._driver.call("POST", f"/session/{webdriver_id}/window", json.dumps(window).encode())
        await self._follow(webdriver_id, "/window", window)
        # The address is the cell's own loopback, and a client that tried it would dial its own machine.
        started["capabilities"].pop("goog:chromeOptions", None)
        started["capabilities"] |= {"browserName": "chrome", "se:downloadsEnabled": True}
        return _value(started)

    async def _attach(self, always: Json, choices: list[Json]) -> Reply:
        address = self._driver.debugger_address
        with ExitStack() as starting:
            if any(capabilities.get("webSocketUrl") for capabilities in (always, *choices)):
                starting.enter_context(self._services.context.browser.starting_bidi())
                if any(tab.url != "about:blank" for tab in self._pages.tabs.all.values()):
                    starting.enter_context((detour := DriverDetour(self._services)).while_starting())
                    address = detour.address
            always = always | {"goog:chromeOptions": {"debuggerAddress": address}}
            command = {"capabilities": {"alwaysMatch": always, "firstMatch": choices}}
            return await self._driver.call("POST", "/session", json.dumps(command).encode())

    async def _quit(self, webdriver_id: str) -> None:
        with suppress(TimeoutError):  # ChromeDriver does it once the command that it is running has ended.
            await asyncio.wait_for(self._driver.call("DELETE", f"/session/{webdriver_id}"), _QUIT_WITHIN_S)

    async def _follow(self, webdriver_id: str, command: str, parameters: Json) -> None:
        if command == "/window":
            window = await self._window(webdriver_id)
            self._services.live.follow_client(window)
            await self._pages.downloads.direct()  # ChromeDriver has just pointed them at a folder of its own.
        elif command == "/window/rect" and (tab := self._pages.tabs.holding(await self._window(webdriver_id))):
            # A page's size is the session's viewport, whatever its window's is.
            with suppress(ValidationError, CdpError):
                size = Viewport.model_validate({side: parameters.get(side) for side in ("width", "height")})
                await self._pages.tabs.set_viewport(size, tab)

    async def _window(self, webdriver_id: str) -> str:
        return str(json.loads((await self._driver.call("GET", f"/session/{webdriver_id}/window")).body)["value"])

    async def _run_cdp(self, path: str, parameters: Json) -> Reply:
        download_path = str(self._services.context.exchange.downloads_inside)
        match judge_cdp(parameters["cmd"], parameters.get("params"), download_path):
            case Forward() as command:
                judged = parameters | {"cmd": json.loads(command.message)["method"], "params": command.params}
                return await self._driver.call("POST", path, json.dumps(judged).encode())
            case Refuse() as refusal:
                return Reply(500, error_body("unsupported operation", reason_of(refusal)))
            case CloseSession():
                await self._session.stop(EndReason.CLOSED)
                return _value({})

    async def _serve_downloads(self, method: str, parameters: Json) -> Reply:
        """Selenium Grid's commands. To delete them only hides them here, and they stay among the session's files."""
        hidden = self._clients.deleted_downloads
        found = {file.name: (file, path) for file, path in self._session.downloads if file.id not in hidden}
        if method == "GET":
            return _value({"names": list(found)})
        if method == "DELETE":
            hidden.update(file.id for file, _ in self._session.downloads)
            return _value(None)
        if (name := str(parameters.get("name"))) not in found:
            message = f"No download named {name[:200]!r} is complete. These are: {list(found)[:20]}."
            return Reply(404, error_body("unknown error", message))
        return await asyncio.to_thread(_zipped, *found[name])


async def after_client(session: Session, services: Services) -> None:
    """Once a raw CDP client or a WebDriver session has let go of the browser."""
    if session.is_abandoned:
        await session.stop(EndReason.CLOSED)
    elif session.state is State.SERVING:
        # The client's overrides went with it, and took ours along.
        with suppress(CdpError):
            await services.context.pages.reapply()


def _parameters(body: bytes) -> Json:
    if (parameters := read_object(body or b"{}")) is None:
        raise INVALID_REQUEST("A command's body is a JSON object.")
    return parameters


def _value(value: object) -> Reply:
    return Reply(200, json.dumps({"value": value}).encode())


def _zipped(file: File, path: Path) -> Reply:
    if file.size > MAX_COMMAND_BYTES:
        raise TOO_LARGE(f"{file.name} is too large. Fetch {file.id} by the files API.")
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        archive.write(path, file.name)
    return _value({"filename": file.name, "contents": base64.b64encode(packed.getvalue()).decode()})
