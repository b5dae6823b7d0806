"""What a recording keeps of a request's headers. Any header may hold a credential, so only known ones keep a value."""

import itertools
import re

from cellwright_node.cdp.connection import Params
from cellwright_protocol.states import MARK

_HARMLESS = re.compile(
    "accept(-(encoding|language|ranges))?|access-control-.+|age|allow|cache-control|connection"
    "|content-(encoding|language|length|range|type)|cross-origin-.+-policy|date|expires|if-modified-since|keep-alive"
    "|last-modified|location|origin|pragma|range|referer|referrer-policy|retry-after|sec-(ch-ua.*|fetch-.+)|server"
    "|strict-transport-security|transfer-encoding|upgrade-insecure-requests|user-agent|vary"
    "|x-(cache|content-type-options|frame-options|requested-with|ratelimit-.+)",
    re.IGNORECASE,
)
_MAX_HEADERS = 50
_MAX_CHARS = 500
"""What is longer is left out and never cut, since half of a hidden value is not recognised."""


def describe_exchange(sent: dict[str, str], response: Params) -> Params:
    """The `http` of a `request` event."""
    return {
        "protocol": _whole(response.get("protocol", "")),
        "content_type": _whole(response.get("mimeType", "")),
        "request_headers": _safe(sent),
        "response_headers": _safe(response.get("headers", {})),
    }


def _safe(headers: dict[str, str]) -> list[list[str]]:
    """An address loses its fragment, in which a site may hand over a token."""
    return [
        [_whole(name), _whole(value.partition("#")[0]) if _HARMLESS.fullmatch(name) else MARK]
        for name, value in itertools.islice(headers.items(), _MAX_HEADERS)
    ]


def _whole(text: str) -> str:
    return text if len(text) <= _MAX_CHARS else MARK
