"""Mail that a person waits for. It is sent during their request, so that they are told if it was not."""

import smtplib
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from cellwright_core.domains.accounts.links import mail_link
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.teams import invitations
from cellwright_core.infra.mail.service import mail_settings, try_mail_server
from cellwright_core.plane import Plane
from cellwright_wire.accounts import MAIL_NOT_SENT
from cellwright_wire.errors import CellwrightError
from cellwright_wire.teams import Invitation, InvitationOptions

log = structlog.get_logger()


async def send_link(plane: Plane, link_id: str) -> None:
    with _explained():
        await mail_link(plane.db, plane.signer, plane.settings, link_id)


async def require_deliverable(email: str) -> None:
    """Sends nothing, and takes as long for any address, so it does not tell who has an account."""
    if mail_settings().smtp_host:
        with _explained():
            await try_mail_server(email)


async def invite(plane: Plane, caller: Caller, options: InvitationOptions) -> Invitation:
    await plane.require_live()
    invitation = await invitations.invite(plane.db, plane.redis, plane.signer, plane.settings, caller, options)
    try:
        await send_link(plane, invitation.id)
    except CellwrightError:
        await plane.db.write(invitations.withdraw_invitation, caller, invitation.id)
        raise
    return invitation


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except smtplib.SMTPRecipientsRefused:
        raise MAIL_NOT_SENT("The mail server refused this address, so no link was sent. Check the address.") from None
    except OSError as error:
        log.error("mail was not sent", error=str(error))
        raise MAIL_NOT_SENT("The mail server did not take the message, so no link was sent. Try again later.") from None
