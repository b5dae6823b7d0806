from litestar import Response, Router, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, JSONBody, SkipValidation

from cellwright_api.web.access import TheCaller, ThePlane, needs
from cellwright_api.web.queries import query_of
from cellwright_core.domains.approvals import repository
from cellwright_core.domains.approvals.changes import wait_for_change
from cellwright_core.workflows.approvals import decisions
from cellwright_wire.approvals import Approval, ApprovalQuery, Approvals, Decision, Patience
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.scopes import Scope

_ONE = "/{approval_id:str}"
_DECIDES = needs(Scope.APPROVALS_DECIDE) | {"repeatable": True}


@get(dependencies={"wanted": query_of(ApprovalQuery)})
async def list_approvals(
    plane: ThePlane, caller: TheCaller, wanted: NamedDependency[SkipValidation[ApprovalQuery]]
) -> Approvals:
    """Newest first. With `seen` and `wait_s`, it answers as soon as the list differs from the one that was seen."""

    async def look() -> Approvals:
        return await plane.db.read(repository.list_approvals, caller.workspace_id, wanted)

    return await wait_for_change(
        plane.redis,
        plane.background,
        caller.workspace_id,
        look,
        lambda found: found.version != wanted.seen,
        wanted.wait_s,
    )


@get(_ONE, dependencies={"wanted": query_of(Patience)})
async def get_approval(
    plane: ThePlane, caller: TheCaller, approval_id: FromPath[str], wanted: NamedDependency[SkipValidation[Patience]]
) -> Approval:
    """With `wait_s`, it answers as soon as the approval is no longer pending."""
    return await decisions.await_decision(plane, caller.workspace_id, approval_id, wanted.wait_s)


@get(f"{_ONE}/screenshot", media_type="image/jpeg")
async def get_approval_screenshot(plane: ThePlane, caller: TheCaller, approval_id: FromPath[str]) -> Response[bytes]:
    """The page as it was when the action was held."""
    row = await plane.db.read(repository.get_approval, caller.workspace_id, approval_id)
    if picture := await repository.open_sealed(plane.db, plane.secrets, row, "screenshot"):
        return Response(picture, media_type="image/jpeg")
    raise NOT_FOUND("The page could not be pictured when this action was held.")


@post(f"{_ONE}/approve", status_code=200, opt=_DECIDES)
async def approve(
    plane: ThePlane, caller: TheCaller, approval_id: FromPath[str], data: JSONBody[Decision | None] = None
) -> Approval:
    """Runs the held action once, and answers with its step."""
    return await decisions.approve(plane, caller, approval_id, data.note if data else None)


@post(f"{_ONE}/deny", status_code=200, opt=_DECIDES)
async def deny(
    plane: ThePlane, caller: TheCaller, approval_id: FromPath[str], data: JSONBody[Decision | None] = None
) -> Approval:
    return await decisions.deny(plane, caller, approval_id, data.note if data else None)


ROUTES = [
    Router(
        "/v1/approvals",
        route_handlers=[list_approvals, get_approval, get_approval_screenshot, approve, deny],
        tags=["approvals"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
