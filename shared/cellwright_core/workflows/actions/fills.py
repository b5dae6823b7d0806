"""Answers a node that has found the field for a `fill_credential`. Nothing is decrypted until every check passes."""

import math

from sqlalchemy import Connection, func, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.vault.repository import CredentialRow, get_credential
from cellwright_core.domains.vault.service import open_values
from cellwright_core.domains.vault.tables import credentials
from cellwright_core.domains.vault.totp import CodeNotReadyError, take_code
from cellwright_core.infra.database.schema import now
from cellwright_core.workflows.routing.routes import Route
from cellwright_protocol.holds import FillAnswer, FillQuestion, Grant, Secret
from cellwright_wire.credentials import (
    CODE_NOT_READY,
    HOLDS,
    ORIGIN_NOT_ALLOWED,
    SCRIPTS_CONFLICT,
    USED_VAULT,
    allows,
    kind_of,
)
from cellwright_wire.errors import FORBIDDEN, NOT_FOUND, CellwrightError
from cellwright_wire.results import WRONG_ELEMENT, ActionFailure
from cellwright_wire.scopes import Scope

MAX_IN_A_SESSION = 90
_NO_SCRIPTS = "This session has had a vault fill, which raw CDP could read. Use a new session for scripts."


async def answer_fill(route: Route, question: FillQuestion, approval_id: str | None) -> FillAnswer:
    plane, caller, field = route.plane, route.caller, question.field.lower()
    use = {"session_id": route.session_id, "field": field, "origin": question.origin[:300], "name": question.credential}
    credential = None
    try:
        credential = await plane.db.read(get_credential, caller, question.credential)
        session = await plane.db.read(get_session, caller.workspace_id, route.session_id)
        _check(caller, credential, session, question)
        if approval_id is None and (credential.require_approval or question.needs_approval):
            who = f"The credential {credential.name!r}" if credential.require_approval else "The session's policy"
            return FillAnswer(hold=f"{who} requires approval.")
        value = (await open_values(plane.secrets, credential))[field]
        if kind_of(field) == "totp":
            value = await take_code(plane.redis, plane.signer, caller.workspace_id, value)
    except CodeNotReadyError as later:
        message = (
            "The current one-time code has been used or is about to lapse, and this batch has no time to wait for "
            f"the next. Try again in {math.ceil(later.wait_s)} s."
        )
        return FillAnswer(refusal=ActionFailure(code=CODE_NOT_READY.name, message=message), ask_again_in_s=later.wait_s)
    except CellwrightError as error:
        await plane.db.write(
            record, caller, "credential.refused", credential.id if credential else None, use | {"code": error.code}
        )
        return FillAnswer(refusal=ActionFailure(code=error.code, message=error.detail))
    await plane.db.write(_note_use, caller, credential, route.session_id, use | {"approval_id": approval_id})
    secret = Secret(value=value, origins=credential.origins, kind=kind_of(field))
    return FillAnswer(grant=Grant(credential_id=credential.id, secret=secret, allow_scripts=credential.allow_scripts))


def _check(caller: Caller, credential: CredentialRow, session: SessionRow, question: FillQuestion) -> None:
    name, field, options = credential.name, question.field.lower(), session.options
    caller.require(Scope.CREDENTIALS_USE)
    if not credential.serves(caller):
        raise FORBIDDEN(f"The credential {name!r} is kept for other keys.")
    if field not in credential.fields:
        raise NOT_FOUND(f"The credential {name!r} has no field {field!r}. It has {', '.join(credential.fields)}.")
    if not allows(credential.origins, question.origin):
        raise ORIGIN_NOT_ALLOWED(
            f"That field is on {question.origin[:300]}, and {name!r} is only for {', '.join(credential.origins[:10])}."
        )
    if options.proxy and (options.ignore_https_errors or not question.origin.startswith("https://")):
        raise ORIGIN_NOT_ALLOWED(
            "This session's upstream proxy could read the value. Through a proxy, the vault fills only on https, "
            "and only without ignore_https_errors."
        )
    if kind_of(field) == "password" and not question.is_password_input:
        raise WRONG_ELEMENT("A password goes only into a password input, and this target is not one.")
    if question.ran_scripts and not credential.allow_scripts:
        raise SCRIPTS_CONFLICT(
            "This session, or the profile or session that it came from, has run scripts (evaluate or raw CDP), which "
            "could read the value. Use a new session, or give the credential allow_scripts."
        )
    if len({*session.restrictions, HOLDS + credential.id}) > MAX_IN_A_SESSION:
        raise FORBIDDEN(f"A session and its profile may use about {MAX_IN_A_SESSION} credentials. Use another.")


def _note_use(
    conn: Connection, caller: Caller, credential: CredentialRow, session_id: str, use: dict[str, str | None]
) -> None:
    ours = sessions.c.id == session_id
    before = conn.execute(select(sessions.c.restrictions).where(ours).with_for_update()).scalar_one()
    restrictions = sorted({*before, HOLDS + credential.id, *[USED_VAULT] * (not credential.allow_scripts)})
    refusal = sessions.c.cdp_refusal if credential.allow_scripts else func.coalesce(sessions.c.cdp_refusal, _NO_SCRIPTS)
    conn.execute(sessions.update().where(ours).values(restrictions=restrictions, cdp_refusal=refusal))
    conn.execute(credentials.update().where(credentials.c.id == credential.id).values(last_used_at=now()))
    record(conn, caller, "credential.used", credential.id, use)
