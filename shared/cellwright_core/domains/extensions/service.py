"""Which browser and which extensions a new session may have."""

from sqlalchemy import Connection

from cellwright_core.domains.extensions.repository import get_extension
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.extensions import EXTENSIONS_NOT_ALLOWED
from cellwright_wire.policy import Policy
from cellwright_wire.sessions import SessionOptions


def admit_browser(
    conn: Connection, workspace_id: str, options: SessionOptions, policy: Policy, *, waking: bool
) -> None:
    """`policy` is the one that will hold. A fork's options are checked here too, which no model's validator sees."""
    if options.extensions and options.browser == "shell":
        raise INVALID_REQUEST("browser: the headless shell loads no extensions. Leave this out, or give full.")
    if options.browser_kind == "full" and options.tier == "shared":
        raise INVALID_REQUEST("tier: extensions and the full browser need a browser of the session's own, so isolated")
    if options.extensions and policy.needs_approvals:
        raise EXTENSIONS_NOT_ALLOWED(
            "A session with an approvals policy has no extensions, which could act on a page without the reviewer."
        )
    seen: dict[str, str] = {}
    for extension_id in options.extensions:
        extension = get_extension(conn, workspace_id, extension_id, even_deleted=waking)
        if (twin := seen.setdefault(extension.chromium_id, extension_id)) != extension_id:
            raise INVALID_REQUEST(f"extensions: {twin} and {extension_id} are both {extension.name}. Give one of them.")
