"""What the replica and the node agree on about WebDriver."""

import json
import re

MAX_COMMAND_BYTES = 100 * 2**20
"""Selenium sends an upload in a command, zipped and in base64."""

STATUS_HEADER = "WebDriver-Status"
"""ChromeDriver's status. The node's own is 200, so that its problems are not confused with ChromeDriver's errors."""

KEEPALIVE_EVENT = '{"type":"event","method":"cellwright:connection.keepalive","params":{}}'
"""BiDi clients ignore an event that they have not subscribed to."""

IN_SESSION = re.compile(r"/session/(?P<id>[0-9a-f]{32})(?P<command>(?:/(?!\.\.?(?:/|$))[^/?#\x00-\x20\x7f]*)*)")
"""The path of a command to one WebDriver session."""


def error_body(error: str, message: str) -> bytes:
    return json.dumps({"value": {"error": error, "message": message, "stacktrace": ""}}).encode()
