"""A small Stripe on loopback, for the real client. Each field that it takes or gives is in the library's types."""

import inspect
import itertools
import json
import re
import time
from collections import defaultdict
from urllib.parse import parse_qsl

import stripe
from aiohttp import web
from stripe import params

WEBHOOK_SECRET = "whsec_fake"

# The collection's path: the class of its objects, and of the parameters that make one.
KINDS = {
    "customers": (stripe.Customer, params.CustomerCreateParams),
    "prices": (stripe.Price, params.PriceCreateParams),
    "subscriptions": (stripe.Subscription, params.SubscriptionUpdateParams),
    "billing/meters": (stripe.billing.Meter, params.billing.MeterCreateParams),
    "billing/meter_events": (stripe.billing.MeterEvent, params.billing.MeterEventCreateParams),
    "billing_portal/configurations": (
        stripe.billing_portal.Configuration,
        params.billing_portal.ConfigurationCreateParams,
    ),
    "billing_portal/sessions": (stripe.billing_portal.Session, params.billing_portal.SessionCreateParams),
    "checkout/sessions": (stripe.checkout.Session, params.checkout.SessionCreateParams),
}


def shaped(kind, **fields):
    unknown = set(fields) - set(inspect.get_annotations(kind))
    assert not unknown, f"{kind.__name__} has no {unknown}"
    return {"object": kind.OBJECT_NAME, **fields}


def listing(data):
    return {"object": "list", "data": data, "has_more": False, "url": "/"}


def nested(pairs):
    """Stripe's form encoding: `a[0][b]=c`. A list comes out as a dict by position."""
    tree = {}
    for name, value in pairs:
        *parents, last = re.findall(r"[^\[\]]+", name)
        branch = tree
        for parent in parents:
            branch = branch.setdefault(parent, {})
        branch[last] = value
    return tree


class FakeStripe:
    def __init__(self, site):
        site.route(self._handle, "/v1/*")
        self.environment = {
            "CELLWRIGHT_STRIPE_API_URL": site.origin,
            "CELLWRIGHT_STRIPE_SECRET_KEY": "sk_test_fake",
            "CELLWRIGHT_STRIPE_WEBHOOK_SECRET": WEBHOOK_SECRET,
        }
        self.objects = defaultdict(dict)
        self.declines = False
        self._carts = {}
        self._numbers = itertools.count(1)

    def pay(self, checkout_url):
        page = self.objects["checkout/sessions"][checkout_url.rpartition("/")[2]]
        assert page["status"] == "open"
        page["status"] = "complete"
        return self.subscribe(page["customer"], self._carts[page["id"]])

    def subscribe(self, customer, price_ids, status="active"):
        fields = {"customer": customer, "status": status, "cancel_at": None, "cancel_at_period_end": False}
        return self._add("subscriptions", created=next(self._numbers), items=self.items(price_ids), **fields)

    def items(self, price_ids):
        prices, period_end = self.objects["prices"], int(time.time()) + 30 * 86_400
        return listing(
            [
                shaped(stripe.SubscriptionItem, id=f"si_{price}", price=prices[price], current_period_end=period_end)
                for price in price_ids
            ]
        )

    def prices_of(self, plan):
        return [price["id"] for price in self.objects["prices"].values() if f".{plan}." in (price["lookup_key"] or "")]

    def event(self, subscription):
        """The body and its signature, with the subscription as it is now."""
        fields = {"type": "customer.subscription.updated", "data": {"object": subscription}}
        body = json.dumps(shaped(stripe.Event, id=f"evt_{next(self._numbers)}", **fields))
        return body.encode(), stripe.WebhookSignature.generate_signature_header(body, WEBHOOK_SECRET)

    def _add(self, path, **fields):
        object_id = f"{path[:3]}_{next(self._numbers)}"
        named = {} if path == "billing/meter_events" else {"id": object_id}
        self.objects[path][object_id] = shaped(KINDS[path][0], **named, **fields)
        return self.objects[path][object_id]

    async def _handle(self, request):
        path = request.path.removeprefix("/v1/")
        form = nested(parse_qsl(await request.text()))
        if request.method == "GET":
            return web.json_response(listing(self._list(path, nested(request.query.items()))))
        if path in KINDS:
            assert set(form) <= set(inspect.get_annotations(KINDS[path][1]))
            return web.json_response(self._create(path, form))
        collection, _, object_id = path.removesuffix("/expire").rpartition("/")
        found = self.objects[collection][object_id]
        if path.endswith("/expire") or request.method == "DELETE":
            found["status"] = "canceled" if request.method == "DELETE" else "expired"
        elif self.declines:
            return web.json_response(
                {"error": {"type": "card_error", "message": "Your card was declined."}}, status=402
            )
        else:
            dropped = {item["id"] for item in form["items"].values() if item.get("deleted")}
            kept = [item["price"]["id"] for item in found["items"]["data"] if item["id"] not in dropped]
            found["items"] = self.items(kept + [item["price"] for item in form["items"].values() if "price" in item])
        return web.json_response(found)

    def _list(self, path, query):
        found = list(self.objects[path].values())
        if "lookup_keys" in query:
            found = [each for each in found if each["lookup_key"] in query["lookup_keys"].values()]
        for name in ("customer", "status"):
            if query.get(name, "all") != "all":
                found = [each for each in found if each[name] == query[name]]
        return found

    def _create(self, path, form):
        fields = {name: form[name] for name in form.keys() & inspect.get_annotations(KINDS[path][0]).keys()}
        if path == "prices":
            fields.setdefault("product", f"prod_{next(self._numbers)}")
            for price in self._list(path, {"lookup_keys": {0: form["lookup_key"]}}):
                price["lookup_key"] = None
        if path == "billing/meters":
            fields["status"] = "active"
        made = self._add(path, **fields)
        if path.endswith("/sessions"):
            made["url"] = f"https://stripe.invalid/{made['id']}"
        if path == "checkout/sessions":
            made["status"] = "open"
            self._carts[made["id"]] = [item["price"] for item in form["line_items"].values()]
        return made
