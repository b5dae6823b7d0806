from litestar import Response, Router, get, post
from litestar.params import JSONBody

from cellwright_api.web.access import PUBLIC, AnyRequest, TheCaller, ThePlane, needs
from cellwright_core.domains.billing import service
from cellwright_core.domains.billing.plans import billing_settings
from cellwright_core.domains.billing.subscriptions import take_event
from cellwright_core.workflows.billing.summary import describe_billing
from cellwright_wire.base import Listing
from cellwright_wire.billing import Billing, Plan, PlanChange, PlanChoice, StripePage
from cellwright_wire.scopes import Scope


@get(opt=needs(Scope.USAGE_READ))
async def get_billing(plane: ThePlane, caller: TheCaller) -> Billing:
    """The workspace's plan, and how much of it is used."""
    return await plane.db.read(describe_billing, caller.workspace_id)


@get("/plans", opt=needs(Scope.USAGE_READ))
async def list_plans(caller: TheCaller) -> Listing[Plan]:
    """The plan that workspaces start on, and those for sale."""
    first, *others = billing_settings().plans
    return Listing(data=[first, *(plan for plan in others if plan.price_cents)])


@post("/checkout", status_code=200, opt=needs(Scope.BILLING_MANAGE))
async def start_checkout(plane: ThePlane, caller: TheCaller, data: JSONBody[PlanChoice]) -> StripePage:
    """Stripe's page for starting a subscription."""
    await plane.require_live()
    return await service.start_checkout(plane.db, plane.settings, caller, data.plan)


@post("/plan", status_code=200, opt=needs(Scope.BILLING_MANAGE))
async def change_plan(plane: ThePlane, caller: TheCaller, data: JSONBody[PlanChoice]) -> Response[PlanChange]:
    """Moves the subscription to another plan, at once and prorated. A 202 means that the bank wants it confirmed."""
    await plane.require_live()
    confirmation = await service.change_plan(plane.db, caller, data.plan)
    billing = await plane.db.read(describe_billing, caller.workspace_id)
    return Response(PlanChange(**dict(billing), confirmation=confirmation), status_code=202 if confirmation else 200)


@post("/cancel", status_code=200, opt=needs(Scope.BILLING_MANAGE))
async def cancel_subscription(plane: ThePlane, caller: TheCaller) -> Billing:
    """Ends the subscription when the period that is paid for ends."""
    await plane.require_live()
    await service.cancel_subscription(plane.db, caller)
    return await plane.db.read(describe_billing, caller.workspace_id)


@post("/portal", status_code=200, opt=needs(Scope.BILLING_MANAGE))
async def open_portal(plane: ThePlane, caller: TheCaller) -> StripePage:
    """Stripe's page for invoices, the payment method and cancelling."""
    await plane.require_live()
    return await service.open_portal(plane.db, plane.settings, caller.workspace_id)


@post("/stripe-events", status_code=204, opt=PUBLIC, include_in_schema=False, request_max_body_size=2**20)
async def take_stripe_event(request: AnyRequest, plane: ThePlane) -> None:
    await take_event(plane.db, await request.body(), request.headers.get("stripe-signature"))


ROUTES = [
    Router(
        "/v1/billing",
        route_handlers=[
            get_billing,
            list_plans,
            start_checkout,
            change_plan,
            cancel_subscription,
            open_portal,
            take_stripe_event,
        ],
        tags=["billing"],
    )
]
