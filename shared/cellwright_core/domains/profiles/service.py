"""A profile's state, sealed with its workspace's key, in storage."""

import asyncio
import re
from urllib.parse import urlsplit

from cellwright_core.domains.profiles.repository import ProfileRow, Version
from cellwright_core.infra.secrets.service import Secrets
from cellwright_core.infra.storage.base import MissingObjectError, Storage
from cellwright_protocol.holds import Secret
from cellwright_protocol.states import STATE_UNAVAILABLE, BrowserState, deflate_state, inflate_state
from cellwright_wire.ids import new_id

_MAX_SITES = 100
_MAX_HIDDEN = 200


async def load_state(storage: Storage, secrets: Secrets, profile: ProfileRow) -> BrowserState:
    if profile.version is None:
        return BrowserState()
    try:
        sealed = await storage.read(profile.key(profile.version), 0, profile.size)
    except MissingObjectError:
        raise STATE_UNAVAILABLE(f"Storage lacks the profile {profile.name!r}. Restore it, or delete it.") from None
    deflated = await secrets.unseal(profile.workspace_id, profile.id, sealed)
    return await asyncio.to_thread(inflate_state, BrowserState, deflated)


async def store_state(storage: Storage, secrets: Secrets, profile: ProfileRow, state: BrowserState) -> Version:
    hidden = await asyncio.to_thread(_still_hidden, state) if state.hidden else []
    state = state.model_copy(update={"tabs": [], "viewport": None, "whole": True, "hidden": hidden})
    hosts = {str(cookie.get("domain")).lstrip(".") for cookie in state.cookies}
    hosts |= {urlsplit(origin).hostname or "" for origin in (*state.origins, *state.session)}
    sites = sorted(host for host in hosts if host.isprintable() and len(host) < 256)[:_MAX_SITES]
    sealed = await secrets.seal(profile.workspace_id, profile.id, await asyncio.to_thread(deflate_state, state))
    new = Version(version=new_id("ver"), size=len(sealed), sites=sites, restrictions=state.restrictions)
    await storage.put_bytes(profile.key(new.version), sealed)
    return new


def _still_hidden(state: BrowserState) -> list[Secret]:
    """A profile may be given a new value every few minutes for years. It forgets the oldest that it does not hold."""
    lasting = [secret for secret in state.hidden if secret.kind != "totp"]
    old, recent = lasting[:-_MAX_HIDDEN], lasting[-_MAX_HIDDEN:]
    held = state.model_dump_json(exclude={"hidden"}) if old else ""
    # URLs, HTML and JSON all leave a value's letters and digits as they are.
    return [secret for secret in old if max(re.findall("[a-zA-Z0-9]*", secret.value), key=len) in held] + recent
