"""Signing in, up and out. Each way in answers with the account, and sets the web session's cookie."""

from contextlib import suppress

from litestar import Response, Router, get, post
from litestar.datastructures import Cookie
from litestar.handlers import BaseRouteHandler
from litestar.params import JSONBody

from cellwright_api.web.access import (
    PUBLIC,
    AnyRequest,
    Connection,
    TheDevice,
    ThePerson,
    ThePlane,
    origin_of,
    plane_of,
    require_own_origin,
)
from cellwright_core.domains.accounts.links import find_link, link_id_of, link_is_spent
from cellwright_core.domains.accounts.settings import account_settings
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.teams import invitations
from cellwright_core.infra.mail.service import mail_settings
from cellwright_core.workflows.accounts import sign_in as signing_in
from cellwright_core.workflows.accounts import web_sessions
from cellwright_core.workflows.accounts.own_account import describe_account
from cellwright_wire.accounts import (
    SESSION_COOKIE,
    Acceptance,
    Account,
    AuthOptions,
    EmailRequest,
    LinkCheck,
    LinkSent,
    LinkToken,
    PasswordReset,
    SignIn,
    Verification,
)
from cellwright_wire.errors import AuthenticationError
from cellwright_wire.teams import InvitationPreview

NO_COOKIE = Cookie(key=SESSION_COOKIE, value="", max_age=0)


async def _own_origin(connection: Connection, _handler: BaseRouteHandler) -> None:
    """Or another site could sign its visitor in to an account of its own."""
    require_own_origin(connection)


async def _signed_in(request: AnyRequest, person: web_sessions.Person) -> Response[Account]:
    cookie = Cookie(
        key=SESSION_COOKIE,
        value=person.cookie,
        max_age=account_settings().web_session_days * 86_400,
        httponly=True,
        secure=origin_of(request).startswith("https:"),
        samesite="lax",
    )
    return Response(await describe_account(plane_of(request), person), cookies=[cookie])


@get("/options", opt=PUBLIC)
async def get_auth_options() -> AuthOptions:
    return AuthOptions(signup_open=account_settings().signup_open, sends_mail=mail_settings().smtp_host is not None)


@post("/signup", status_code=202, opt=PUBLIC)
async def sign_up(plane: ThePlane, device: TheDevice, data: JSONBody[EmailRequest]) -> LinkSent:
    """Mails a link to /console/verify, where the account is made."""
    await signing_in.request_link(plane, data.email, device, signing_up=True)
    return LinkSent(email=data.email)


@post("/verify", status_code=200, opt=PUBLIC)
async def verify_email(
    request: AnyRequest, plane: ThePlane, device: TheDevice, data: JSONBody[Verification]
) -> Response[Account]:
    """Makes the account and its first workspace."""
    return await _signed_in(request, await signing_in.finish_signup(plane, data, device))


@post("/signin", status_code=200, opt=PUBLIC)
async def sign_in(request: AnyRequest, plane: ThePlane, device: TheDevice, data: JSONBody[SignIn]) -> Response[Account]:
    return await _signed_in(request, await signing_in.sign_in(plane, data, device))


@post("/signin-link", status_code=200, opt=PUBLIC)
async def sign_in_by_link(
    request: AnyRequest, plane: ThePlane, device: TheDevice, data: JSONBody[LinkToken]
) -> Response[Account]:
    """Takes the token of a link that the operator's commands print."""
    return await _signed_in(request, await signing_in.sign_in_by_link(plane, data.token, device))


@post("/forgot", status_code=202, opt=PUBLIC)
async def request_reset(plane: ThePlane, device: TheDevice, data: JSONBody[EmailRequest]) -> LinkSent:
    """Mails a link to /console/reset, if the address has an account."""
    await signing_in.request_link(plane, data.email, device, signing_up=False)
    return LinkSent(email=data.email)


@post("/reset", status_code=200, opt=PUBLIC)
async def reset_password(
    request: AnyRequest, plane: ThePlane, device: TheDevice, data: JSONBody[PasswordReset]
) -> Response[Account]:
    """Also ends every other web session of the account."""
    return await _signed_in(request, await signing_in.reset_password(plane, data, device))


@post("/link", status_code=204, opt=PUBLIC)
async def check_link(plane: ThePlane, data: JSONBody[LinkCheck]) -> None:
    """Fails if a link to /console/verify or /console/reset no longer works. It does not use the link up."""
    if await plane.db.read(find_link, link_id_of(plane.signer, data.purpose, data.token)) is None:
        raise link_is_spent()


@post("/invitation", status_code=200, opt=PUBLIC)
async def preview_invitation(plane: ThePlane, data: JSONBody[LinkToken]) -> InvitationPreview:
    """What a link to /console/invite is for. It does not use the link up."""
    return await plane.db.read(invitations.preview_invitation, link_id_of(plane.signer, "invite", data.token))


@post("/accept", status_code=200, opt=PUBLIC)
async def accept_invitation(
    request: AnyRequest, plane: ThePlane, device: TheDevice, data: JSONBody[Acceptance]
) -> Response[Account]:
    signed_in = None
    with suppress(AuthenticationError):
        signed_in = await plane.db.read(web_sessions.find_person, request.cookies.get(SESSION_COOKIE, ""))
    return await _signed_in(request, await signing_in.accept_invitation(plane, data, device, signed_in))


@post("/signout", status_code=204, response_cookies=[NO_COOKIE])
async def sign_out(plane: ThePlane, person: ThePerson) -> None:
    await change_keys(plane.db, plane.directory, web_sessions.sign_out, person.user, person.web_session_id)


ROUTES = [
    Router(
        "/v1/auth",
        route_handlers=[
            get_auth_options,
            sign_up,
            verify_email,
            sign_in,
            sign_in_by_link,
            request_reset,
            reset_password,
            check_link,
            preview_invitation,
            accept_invitation,
            sign_out,
        ],
        tags=["accounts"],
        guards=[_own_origin],
    )
]
