"""A small Stripe on loopback, for the real client. Each field that it takes or gives is in the library's types.

It follows Stripe's documents on payment behaviours, pending updates and meters.
"""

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
    "invoices": (stripe.Invoice, params.InvoiceUpdateParams),
    "invoiceitems": (stripe.InvoiceItem, params.InvoiceItemCreateParams),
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


def refusal(status, kind, message, **more):
    return web.json_response({"error": {"type": kind, "message": message, **more}}, status=status)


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
        self.needs_confirmation = False
        """The card's bank asks for 3-D Secure."""
        self.counts_at_once = True
        """Stripe counts meter events some time after it takes them. Turn this off, and call `count_events`."""
        self.summaries_asked = 0
        self._uncounted, self._counted, self._unbilled = [], [], defaultdict(int)
        self._carts = {}
        self._numbers = itertools.count(1)

    def pay(self, checkout_url):
        page = self.objects["checkout/sessions"][checkout_url.rpartition("/")[2]]
        assert page["status"] == "open"
        page["status"] = "complete"
        return self.subscribe(page["customer"], self._carts[page["id"]])

    def subscribe(self, customer, price_ids, status="active"):
        fields = {"customer": customer, "status": status, "cancel_at": None, "cancel_at_period_end": False}
        fields |= {"pending_update": None, "latest_invoice": None}
        return self._add("subscriptions", created=next(self._numbers), items=self.items(price_ids), **fields)

    def items(self, price_ids):
        prices, period_end = self.objects["prices"], int(time.time()) + 30 * 86_400
        return listing(
            [
                shaped(stripe.SubscriptionItem, id=f"si_{price}", price=prices[price], current_period_end=period_end)
                for price in price_ids
            ]
        )

    def count_events(self):
        while self._uncounted:
            self._counted.append(event := self._uncounted.pop())
            self._unbilled[event["payload"]["stripe_customer_id"]] += int(event["payload"]["value"])

    def confirm(self, invoice_url):
        invoice = self.objects["invoices"][invoice_url.rpartition("/")[2]]
        assert invoice["status"] == "open"
        subscription = self._subscription_of(invoice)
        invoice["status"] = "paid"
        subscription.update(items=listing(subscription["pending_update"]["subscription_items"]), pending_update=None)

    def void(self, invoice_id):
        """As when a pending update expires. The usage on its invoice is discarded."""
        invoice = self.objects["invoices"][invoice_id]
        assert invoice["status"] == "open"
        invoice["status"] = "void"
        self._subscription_of(invoice)["pending_update"] = None
        return invoice

    def overage_cents(self, customer):
        """All that the customer has been charged for usage, or will be on their next invoice."""
        paid = self._list("invoices", {"customer": customer, "status": "paid"})
        lines = [line for invoice in paid for line in invoice["lines"]["data"]]
        return sum(line["amount"] for line in lines + self._list("invoiceitems", {"customer": customer}))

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
        query = nested(request.query.items())
        if path in KINDS and request.method == "GET":
            return web.json_response(listing(self._list(path, query)))
        if path in KINDS:
            assert set(form) <= set(inspect.get_annotations(KINDS[path][1]))
            return web.json_response(self._create(path, form))
        collection, object_id, verb = re.fullmatch(r"(.+)/(\w+_\d+)/?(\w*)", path).groups()
        found = self.objects[collection][object_id]
        match request.method, collection, verb:
            case "GET", "billing/meters", "event_summaries":
                return self._summarize(query)
            case "POST", "checkout/sessions", "expire":
                found["status"] = "expired"
            case "POST", "invoices", "void":
                self.void(object_id)
            case "POST", "invoices", "":
                found["metadata"] = {name: value for name, value in form.get("metadata", {}).items() if value}
            case "DELETE", "subscriptions", "":
                if (form | query).get("invoice_now", "").lower() == "true":
                    self._invoice(found, "paid")
                found["status"] = "canceled"
            case "POST", "subscriptions", "":
                return self._update(found, form)
            case _:
                assert (request.method, verb) == ("GET", "")
        return web.json_response(found)

    def _update(self, subscription, form):
        assert set(form) <= set(inspect.get_annotations(params.SubscriptionUpdateParams))
        if "cancel_at_period_end" in form:
            subscription["cancel_at_period_end"] = True
            return web.json_response(subscription)
        changes, behavior = form["items"].values(), form.get("payment_behavior", "allow_incomplete")
        if behavior == "pending_if_incomplete" and any(item.keys() - {"id", "price", "quantity"} for item in changes):
            return refusal(400, "invalid_request_error", "A pending update takes only an item's price and quantity.")
        if behavior == "error_if_incomplete" and self.declines:
            return refusal(402, "card_error", "Your card was declined.", code="card_declined")
        if behavior == "error_if_incomplete" and self.needs_confirmation:
            return refusal(402, "card_error", "It needs action.", code="subscription_payment_intent_requires_action")
        prices = {item["id"]: item["price"]["id"] for item in subscription["items"]["data"]}
        assert all(item["id"] in prices for item in changes if "id" in item)
        prices |= {item.get("id") or item["price"]: item.get("price") for item in changes}
        items = self.items(filter(None, prices.values()))
        if subscription["pending_update"]:
            self.void(subscription["latest_invoice"])
        if behavior == "pending_if_incomplete" and (self.declines or self.needs_confirmation):
            self._invoice(subscription, "open")
            expires_at = int(time.time()) + 23 * 3600
            subscription["pending_update"] = {"expires_at": expires_at, "subscription_items": items["data"]}
        else:
            self._invoice(subscription, "paid")
            subscription["items"] = items
        return web.json_response(subscription)

    def _invoice(self, subscription, status):
        """Its lines are the usage that has been counted by now. Monthly prices and prorations are left out."""
        lines = [
            shaped(
                stripe.InvoiceLineItem,
                amount=round(self._unbilled.pop(subscription["customer"], 0) * float(price["unit_amount_decimal"])),
                pricing={"price_details": {"price": price["id"]}},
            )
            for price in (item["price"] for item in subscription["items"]["data"])
            if "meter" in price["recurring"]
        ]
        parent = {"subscription_details": {"subscription": subscription["id"]}}
        fields = {"customer": subscription["customer"], "currency": "usd", "metadata": {}, "parent": parent}
        invoice = self._add("invoices", status=status, lines=listing(lines), **fields)
        invoice["hosted_invoice_url"] = f"https://stripe.invalid/{invoice['id']}"
        subscription["latest_invoice"] = invoice["id"]

    def _subscription_of(self, invoice):
        return self.objects["subscriptions"][invoice["parent"]["subscription_details"]["subscription"]]

    def _summarize(self, query):
        self.summaries_asked += 1
        start, end = int(query["start_time"]), int(query["end_time"])
        if start % 60 or end % 60 or start >= end:
            return refusal(400, "invalid_request_error", "The times must be aligned with minute boundaries.")
        total = sum(
            int(event["payload"]["value"])
            for event in self._counted
            if event["payload"]["stripe_customer_id"] == query["customer"] and start <= int(event["timestamp"]) < end
        )
        return web.json_response(listing([shaped(stripe.billing.MeterEventSummary, aggregated_value=total)]))

    def _list(self, path, query):
        found = list(self.objects[path].values())
        if "lookup_keys" in query:
            found = [each for each in found if each["lookup_key"] in query["lookup_keys"].values()]
        if "subscription" in query:
            found = [each for each in found if self._subscription_of(each)["id"] == query["subscription"]]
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
        if path == "invoiceitems":
            fields["amount"] = int(fields["amount"])
        made = self._add(path, **fields)
        if path == "billing/meter_events":
            self._uncounted.append(made)
            if self.counts_at_once:
                self.count_events()
        if path.endswith("/sessions"):
            made["url"] = f"https://stripe.invalid/{made['id']}"
        if path == "checkout/sessions":
            made["status"] = "open"
            self._carts[made["id"]] = [item["price"] for item in form["line_items"].values()]
        return made
