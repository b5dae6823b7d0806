"""The rules for a WebDriver client. They are those of raw CDP, wherever WebDriver has a way to the same thing."""

import json
from typing import Any

from cellwright_node.session.cdp_commands import NO_OWN_EXTENSIONS, CloseSession, Forward, Refuse, judge
from cellwright_wire.errors import INVALID_REQUEST

Json = dict[str, Any]

# The browser is running already, so nothing else about it can be chosen. Above all, the client names no program.
_CAPABILITIES = {
    *("browserName", "pageLoadStrategy", "timeouts", "unhandledPromptBehavior", "strictFileInteractability"),
    *("acceptInsecureCerts", "webSocketUrl", "goog:loggingPrefs", "se:downloadsEnabled"),
}
_SESSION_OPTIONS = {
    "proxy": "proxy",
    "--proxy-server": "proxy",
    "--proxy-pac-url": "proxy",
    "extensions": "extensions",
    "--load-extension": "extensions",
    "mobileEmulation": "device",
    "--user-agent": "user_agent",
    "--lang": "locale",
    "--user-data-dir": "profile",
}
"""What a client would be misled to think it had, with the option of the session that gives it."""


def read_object(message: bytes) -> Json | None:
    """Chromium's parser takes more than ours, so what we cannot read must not reach it."""
    try:
        value = json.loads(message.decode())
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def allowed_capabilities(request: Json) -> tuple[Json, list[Json]]:
    """Of a New Session command: its `alwaysMatch` and its `firstMatch`."""
    asked = request.get("capabilities")
    if not isinstance(asked, dict) or not isinstance(choices := asked.get("firstMatch") or [{}], list):
        raise INVALID_REQUEST("Send W3C capabilities, as Selenium 4 does.")
    return _allowed(asked.get("alwaysMatch") or {}), [_allowed(choice) for choice in choices]


def _allowed(capabilities: object) -> Json:
    if not isinstance(capabilities, dict) or not isinstance(chrome := capabilities.get("goog:chromeOptions", {}), dict):
        raise INVALID_REQUEST("Each set of capabilities is an object, and so is goog:chromeOptions.")
    arguments = chrome["args"] if isinstance(chrome.get("args"), list) else []
    wishes = [name for name, value in (capabilities | chrome).items() if value]
    for wish in [*wishes, *("--" + str(argument).lstrip("-").partition("=")[0] for argument in arguments)]:
        if option := _SESSION_OPTIONS.get(wish):
            raise INVALID_REQUEST(f"The browser is running already, so {wish} cannot apply. Give the session {option}.")
    return {name: value for name, value in capabilities.items() if name in _CAPABILITIES}


def judge_cdp(method: object, params: object, download_path: str) -> Forward | Refuse | CloseSession:
    """A CDP command that came inside one of WebDriver's. The verdict's `reply` is CDP's."""
    return judge(json.dumps({"method": method, "params": params}).encode(), download_path)


def reason_of(refusal: Refuse) -> str:
    return str(json.loads(refusal.reply)["error"]["message"])


def judge_bidi(message: bytes, download_path: str) -> Forward | Refuse | CloseSession:
    command = read_object(message) or {}
    method, params = command.get("method"), command.get("params")
    if not isinstance(method, str) or not isinstance(params, dict):
        return Refuse(_failure(command, "invalid argument", "Not a BiDi command."))
    if method == "browser.close":
        return CloseSession(_success(command))
    if method == "browser.setDownloadBehavior":  # Downloads go to the session's files.
        return Refuse(_success(command))
    if method == "webExtension.install":
        return Refuse(_failure(command, "unsupported operation", f"Cellwright refuses {method}: {NO_OWN_EXTENSIONS}."))
    if method == "browser.createUserContext":
        params.pop("proxy", None)
    elif method.endswith("cdp.sendCommand"):
        match judge_cdp(params.get("method"), params.get("params"), download_path):
            case Forward() as inner:
                params |= json.loads(inner.message)
            case Refuse() as refusal:
                return Refuse(_failure(command, "unsupported operation", reason_of(refusal)))
            case CloseSession():
                return CloseSession(_success(command))
    # Written anew, so that ChromeDriver cannot read a repeated key otherwise than we did.
    return Forward(json.dumps(command).encode(), method, params, None)


def _success(command: Json) -> bytes:
    return json.dumps({"type": "success", "id": command.get("id"), "result": {}}).encode()


def _failure(command: Json, error: str, message: str) -> bytes:
    return json.dumps({"type": "error", "id": command.get("id"), "error": error, "message": message}).encode()
