"""The rules for a raw CDP client's commands. The browser has two masters, and these keep one from undoing the other."""

import json
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from cellwright_protocol.cdp import UPLOADS

_CONTEXT_OVERRIDES = (
    # A context that died with its socket would die with a replica.
    "disposeOnDetach",
    "proxyServer",
    "proxyBypassList",
)
NO_OWN_EXTENSIONS = "an admin uploads an extension to /v1/extensions, and a session is created with it"
_REFUSED = {
    "Extensions.loadUnpacked": NO_OWN_EXTENSIONS,
    "Target.exposeDevToolsProtocol": "it would give a page a way around the rules for commands",
    "Target.openDevTools": "it would give a page a way around the rules for commands",
    "Tethering.bind": "it would open a port beside the browser",
}
_MAX_NESTING = 4


@dataclass(frozen=True)
class Refuse:
    """Answer the client with this, and tell the browser nothing."""

    reply: bytes


@dataclass(frozen=True)
class CloseSession:
    """Answer the client with this, then close the session cleanly."""

    reply: bytes


@dataclass(frozen=True)
class Forward:
    message: bytes
    method: str
    params: dict[str, Any]
    session_id: str | None


def judge(message: bytes, download_path: str, depth: int = 0) -> Forward | Refuse | CloseSession:
    try:
        command = json.loads(message.decode())
    except (ValueError, RecursionError):
        command = None
    # Chromium's parser takes more than ours, comments for one, so what we cannot read must not reach it.
    if not isinstance(command, dict) or not isinstance(command.get("method"), str):
        return Refuse(_answer(command if isinstance(command, dict) else {}, error="Not a CDP command."))
    method, params = command["method"], command.get("params")
    params = params if isinstance(params, dict) else {}

    if method in _REFUSED:
        return Refuse(_answer(command, error=f"Cellwright refuses {method}: {_REFUSED[method]}."))
    if method == "Browser.close":
        return CloseSession(_answer(command))
    if method == "Target.createBrowserContext":
        params = {name: value for name, value in params.items() if name not in _CONTEXT_OVERRIDES}
    elif method in ("Browser.setDownloadBehavior", "Page.setDownloadBehavior"):
        # The last of these wins, and the client's path means nothing here. Downloads come through the files API.
        context = {"browserContextId": params["browserContextId"]} if "browserContextId" in params else {}
        params = {"behavior": "allowAndName", "downloadPath": download_path, "eventsEnabled": True, **context}
        command["method"] = "Browser.setDownloadBehavior"
    elif method == "DOM.setFileInputFiles" and isinstance(params.get("files"), list):
        params = params | {"files": [_upload_path(path, download_path) for path in params["files"]]}
    elif method == "Target.sendMessageToTarget":
        nested = str(params.get("message")).encode(errors="replace")
        inner = judge(nested, download_path, depth + 1) if depth < _MAX_NESTING else None
        if not isinstance(inner, Forward):
            return Refuse(_answer(command, error="Cellwright refuses the nested command."))
        params = params | {"message": inner.message.decode()}
    elif message.count(b'"method"') == 1 and b"\\u" not in message:
        return Forward(message, method, params, command.get("sessionId"))
    # Written anew, so that the browser cannot read a repeated key otherwise than we did.
    return Forward(json.dumps(command | {"params": params}).encode(), method, params, command.get("sessionId"))


def _upload_path(path: object, download_path: str) -> object:
    """`server/routes/named_uploads.py` puts uploads beside the downloads."""
    folder, _, name = str(path).rpartition("/")
    return f"{PurePosixPath(download_path).parent}/uploads/named/{name}" if folder == UPLOADS else path


def _answer(command: dict[str, Any], error: str | None = None) -> bytes:
    address = {name: command[name] for name in ("id", "sessionId") if name in command}
    outcome = {"result": {}} if error is None else {"error": {"code": -32000, "message": error}}
    return json.dumps(address | outcome).encode()
