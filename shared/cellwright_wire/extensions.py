"""Browser extensions, and the kind of browser that they need."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.base import Reply
from cellwright_wire.errors import ErrorCode
from cellwright_wire.ids import is_id

INVALID_EXTENSION = ErrorCode("invalid_extension", 400)
EXTENSIONS_NOT_ALLOWED = ErrorCode("extensions_not_allowed", 403)
NOT_INSTALLED = ErrorCode("not_installed", 409)

MAX_ARCHIVE_BYTES = 64 * 2**20
MAX_UNPACKED_BYTES = 256 * 2**20
MAX_EXTENSION_FILES = 20_000
MAX_IN_A_SESSION = 10
MAX_IN_A_WORKSPACE = 1000
MAX_WORKSPACE_BYTES = 4 * 2**30

BrowserKind = Literal["shell", "full"]
"""Chromium's headless shell, or the whole of Chromium."""


def _extension_id(text: str) -> str:
    if not (is_id(text) and text.startswith("ext_")):
        raise ValueError("not the id of an extension that was uploaded here, which starts with ext_")
    return text


ExtensionIds = Annotated[
    list[Annotated[str, StringConstraints(strip_whitespace=True), AfterValidator(_extension_id)]],
    Field(max_length=MAX_IN_A_SESSION, description="The ids of uploaded extensions."),
    AfterValidator(lambda ids: list(dict.fromkeys(ids))),
]


class Extension(Reply):
    id: str
    name: str = Field(description="The name in its manifest.")
    version: str
    chromium_id: str = Field(description="Its id inside the browser, as in chrome-extension://ID/popup.html.")
    file_name: str | None = Field(None, description="The name of the uploaded file, if it had one.")
    size: int = Field(description="Its stored size, in bytes.")
    created_at: datetime
    updated_at: datetime
