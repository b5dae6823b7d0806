"""One-time links: to verify an address, reset a password, accept an invitation, or sign in."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, select

from cellwright_core.domains.accounts.tables import links
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.mail.service import send_mail
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_plumbing.tokens import Signer, same_secret
from cellwright_wire.accounts import LINK_NOT_VALID
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.scopes import Role

MAIL_LINK = TaskKind("mail_link", "deliveries")

Purpose = Literal["verify", "reset", "invite", "signin"]
"""Also the console's page that takes the link."""

_LIFE: dict[Purpose, timedelta] = {
    "verify": timedelta(days=1),
    "reset": timedelta(hours=1),
    "invite": timedelta(days=7),
    "signin": timedelta(days=1),
}
_WORDING: dict[Purpose, tuple[str, str]] = {
    "verify": ("Finish signing up for Cellwright", "Open this link to choose your password."),
    "reset": ("Reset your Cellwright password", "Open this link to choose a new password for your account."),
    "invite": ("You are invited to a Cellwright workspace", 'Open this link to join "{workspace}" as {role}.'),
}


class Link(BaseModel):
    id: str
    purpose: Purpose
    email: str
    workspace_id: str | None = None
    role: Role | None = None
    invited_by: str | None = None
    created_at: datetime
    expires_at: datetime


def add_link(conn: Connection, purpose: Purpose, email: str, *, mail: bool, **invitation: str) -> Link:
    life = {"created_at": now(), "expires_at": now() + _LIFE[purpose]}
    link = Link.model_validate({"id": new_id("lnk"), "purpose": purpose, "email": email, **life, **invitation})
    conn.execute(links.insert(), link.model_dump())
    if mail:
        add_task(conn, MAIL_LINK, link.id)
    return link


def link_url(signer: Signer, settings: PlaneSettings, link: Link) -> str:
    """The token is in the fragment, which browsers send to no server and so to no log."""
    return f"{settings.console_url(link.purpose)}#token={link.id}.{signer.mac(f'link {link.purpose}', link.id)}"


def link_id_of(signer: Signer, purpose: Purpose, token: str) -> str:
    link_id, _, signature = token.partition(".")
    if not same_secret(signature, signer.mac(f"link {purpose}", link_id)):
        raise LINK_NOT_VALID("This link is not valid. Check that it was copied whole.")
    return link_id


def find_link(conn: Connection, link_id: str) -> Link | None:
    row = conn.execute(select(links).where(links.c.id == link_id, links.c.expires_at > now())).mappings().first()
    return None if row is None else Link.model_validate(row)


def use_link(conn: Connection, link_id: str) -> Link:
    """It stays usable if the transaction fails."""
    using = links.delete().where(links.c.id == link_id, links.c.expires_at > now())
    row = conn.execute(using.returning(links)).mappings().first()
    if row is None:
        raise link_is_spent()
    return Link.model_validate(row)


def link_is_spent() -> CellwrightError:
    return LINK_NOT_VALID("This link has been used, has expired or was withdrawn. Ask for a new one.")


async def mail_link(db: Database, signer: Signer, settings: PlaneSettings, link_id: str) -> None:
    if link := await db.read(find_link, link_id):
        workspace = await db.read(get_workspace, link.workspace_id) if link.workspace_id else None
        subject, opening = _WORDING[link.purpose]
        paragraphs = [
            opening.format(workspace=workspace and workspace.name, role=link.role),
            link_url(signer, settings, link),
            f"It works once, until {link.expires_at:%Y-%m-%d %H:%M} UTC. If you did not expect it, ignore it.",
        ]
        await send_mail(link.email, subject, "\n\n".join(paragraphs))


async def forget_expired_links(db: Database) -> None:
    await db.write(lambda conn: conn.execute(links.delete().where(links.c.expires_at < now())))
