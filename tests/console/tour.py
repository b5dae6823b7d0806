"""A workspace with something on every page, and the list of those pages."""

from tests.harness.waiting import eventually

SHOP = """<title>Orders · Northwind Supply</title><style>body { margin: 0; font: 19px system-ui; color: #1c2433;
background: #f5f7fa } header { padding: 20px 48px; background: #12344d; color: #fff; font-weight: 700; font-size: 22px }
main { padding: 16px 48px } table { width: 100%; margin-top: 24px; border-collapse: collapse; background: #fff }
td, th { padding: 16px 20px; border-bottom: 1px solid #dde3ea; text-align: left } input, button { font: inherit;
padding: 8px 16px; border: 1px solid #b6c2cf; border-radius: 6px; background: #fff } #go { background: #0b7a5b;
color: #fff; border: 0 }</style><header>Northwind Supply</header><main><h1>Open orders</h1>
<input id=q aria-label="Search orders" size=36> <button id=go onclick="console.error('The price list is stale')">Search
</button><table><tr><th>Order<th>Item<th>Total<th>Status<th>
<tr><td>#4812<td>Copy paper, 40 boxes<td>$1,160<td>Packed<td><button>Track</button>
<tr><td>#4809<td>Copy paper, 40 boxes<td>$1,160<td>Duplicate<td><button id=cancel>Delete order</button>
<tr><td>#4790<td>Paper cups, 2,000<td>$184<td>Shipped<td><button>Track</button>
<tr><td>#4771<td>Paper towels, 96 rolls<td>$212<td>Shipped<td><button>Track</button></table></main>"""

LISTS = [
    *("start", "sessions", "approvals", "routines", "runs", "crawls", "vault", "profiles", "keys", "webhooks", "usage"),
    *("billing", "team", "audit", "settings", "fleet", "account", "nowhere"),
]
OUTSIDE = ["signin", "signup", "forgot", "verify", "reset", "invite"]


def furnish(client, admin, site):
    """Returns each page's name and its path below /console."""
    shop = site.page(SHOP, "/orders", other=True)
    hook = admin.post("/v1/webhooks", json={"url": site.page("", "/hooks"), "description": "Back office"}).json()
    admin.post("/v1/workspace/invitations", json={"email": "teammate@example.com"})
    cookie = {"name": "sid", "value": "1", "domain": "shop.example.com"}
    client.profiles.import_state("supplier-portal", {"cookies": [cookie]})

    def work(**options):
        session = client.sessions.create(shop, metadata={"task": "reconcile-orders"}, **options)
        session.fill("#q", "paper")
        session.click("#go")
        return session

    with work() as closed:
        closed.act([{"type": "click", "selector": "button"}])
    live = work(policy={"approvals": "destructive"})
    assert live.act([{"type": "click", "selector": "#cancel"}]).approval
    login = {"name": "supplier", "origins": ["shop.example.com"], "fields": {"username": "u", "password": "p" * 12}}
    admin.post("/v1/credentials", json=login | {"require_approval": True}).raise_for_status()
    saved = {"name": "Find open orders", "session_id": closed.id, "params": {"item": "paper"}}
    routine = admin.post("/v1/routines", json=saved).raise_for_status().json()
    params = {"params": {"item": "toner"}}
    run = admin.post(f"/v1/routines/{routine['id']}/runs", json=params).json()
    admin.post("/v1/schedules", json={"routine_id": routine["id"], "cron": "0 9 1 6 *", **params}).raise_for_status()
    eventually(lambda: admin.get(f"/v1/sessions/{closed.id}/recording/status").json()["status"] == "stored")
    return {name: name for name in LISTS} | {
        "live": f"sessions/{live.id}",
        "network": f"sessions/{live.id}?view=replay&panel=network",
        "replay": f"sessions/{closed.id}",
        "details": f"sessions/{closed.id}?panel=details",
        "routine": f"routines/{routine['id']}",
        "run": f"runs/{run['id']}",
        "webhook": f"webhooks/{hook['id']}",
    }
