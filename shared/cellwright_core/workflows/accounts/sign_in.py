"""Every way to get a web session."""

from sqlalchemy import Connection

from cellwright_core.domains.accounts import throttle
from cellwright_core.domains.accounts.links import add_link, link_id_of, link_is_spent, use_link
from cellwright_core.domains.accounts.passwords import hash_password, password_matches
from cellwright_core.domains.accounts.repository import UserRow, create_user, find_user
from cellwright_core.domains.accounts.settings import account_settings
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.teams.invitations import join_by
from cellwright_core.domains.teams.repository import record_everywhere
from cellwright_core.domains.teams.service import found_workspace
from cellwright_core.plane import Plane
from cellwright_core.workflows.accounts.mail import require_deliverable, send_link
from cellwright_core.workflows.accounts.own_account import set_password
from cellwright_core.workflows.accounts.web_sessions import Device, Person, start_session
from cellwright_wire.accounts import SIGNUP_CLOSED, Acceptance, PasswordReset, SignIn, Verification
from cellwright_wire.errors import INVALID_REQUEST, UNAUTHORIZED

_WRONG = "The email address or the password is wrong."


async def sign_in(plane: Plane, login: SignIn, device: Device) -> Person:
    budgets = throttle.guesses(login.email, device.address)
    await throttle.spend(plane.redis, plane.signer, budgets)
    user = await plane.db.read(find_user, login.email)
    if not await password_matches(user.password_hash if user else None, login.password) or user is None:
        if user is not None:
            failure = {"address": device.address}
            await plane.db.write_unsynced(record_everywhere, user, "account.sign_in_failed", failure)
        raise UNAUTHORIZED(_WRONG)
    await throttle.refund(plane.redis, plane.signer, budgets)

    def start(conn: Connection) -> Person:
        current = find_user(conn, login.email, lock=True)
        if current is None or current.password_hash != user.password_hash:  # It was reset while we hashed.
            raise UNAUTHORIZED(_WRONG)
        return start_session(conn, current, device, "password")

    return await plane.db.write(start)


async def request_link(plane: Plane, email: str, device: Device, *, signing_up: bool) -> None:
    """Mails an account a reset link, and a newcomer a link to sign up. The caller is not told which."""
    if signing_up:
        _require_signup_open()
    plane.settings.console_url("")
    await plane.require_live()
    await throttle.spend(plane.redis, plane.signer, throttle.mails(email, device.address))

    def add(conn: Connection) -> str | None:
        if signing_up:
            return add_link(conn, "reset" if find_user(conn, email) else "verify", email, mail=False).id
        if find_user(conn, email):  # It is queued, since the time that sending takes would give the account away.
            add_link(conn, "reset", email, mail=True)
        return None

    if not signing_up:
        await require_deliverable(email)
    if link_id := await plane.db.write_unsynced(add):
        await send_link(plane, link_id)


async def finish_signup(plane: Plane, form: Verification, device: Device) -> Person:
    _require_signup_open()
    link_id = link_id_of(plane.signer, "verify", form.token)
    password_hash = await hash_password(form.password)

    def finish(conn: Connection) -> Person:
        user = create_user(conn, use_link(conn, link_id).email, form.name, password_hash)
        found_workspace(conn, user, form.workspace_name)
        return start_session(conn, user, device, "signup")

    return await plane.db.write(finish)


async def reset_password(plane: Plane, form: PasswordReset, device: Device) -> Person:
    link_id = link_id_of(plane.signer, "reset", form.token)
    password_hash = await hash_password(form.password)

    def reset(conn: Connection) -> Person:
        return start_session(conn, set_password(conn, _owner_of(conn, link_id), password_hash), device, "reset")

    return await change_keys(plane.db, plane.directory, reset)


async def sign_in_by_link(plane: Plane, token: str, device: Device) -> Person:
    link_id = link_id_of(plane.signer, "signin", token)
    return await plane.db.write(lambda conn: start_session(conn, _owner_of(conn, link_id), device, "link"))


async def accept_invitation(plane: Plane, form: Acceptance, device: Device, signed_in: Person | None) -> Person:
    """An invitation makes an account, but never opens one that exists."""
    link_id = link_id_of(plane.signer, "invite", form.token)
    password_hash = await hash_password(form.password) if form.password else None

    def accept(conn: Connection) -> Person:
        link = use_link(conn, link_id)
        if signed_in and signed_in.user.email == link.email:
            join_by(conn, link, signed_in.user)
            return signed_in
        if find_user(conn, link.email):
            raise UNAUTHORIZED(f"Sign in as {link.email}, then open this invitation again.")
        if password_hash is None:
            raise INVALID_REQUEST("password: choose one for your new account")
        user = create_user(conn, link.email, form.name, password_hash)
        join_by(conn, link, user)
        return start_session(conn, user, device, "invitation")

    return await plane.db.write(accept)


def _owner_of(conn: Connection, link_id: str) -> UserRow:
    user = find_user(conn, use_link(conn, link_id).email)
    if user is None:
        raise link_is_spent()
    return user


def _require_signup_open() -> None:
    if not account_settings().signup_open:
        raise SIGNUP_CLOSED("Signup is closed here. Ask for an invitation, or have CELLWRIGHT_SIGNUP_OPEN set.")
