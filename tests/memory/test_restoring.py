"""What a profile or a fork starts from must reach its browser, and must not be lost by a save if it does not."""

import json

import pytest

from tests.harness.waiting import eventually
from tests.memory.pages import STORE, everywhere

COOKIES = [
    "plain=1",
    "secure=1; Secure; Max-Age=9999",
    "__Secure-a=1; Secure; SameSite=None",
    "__Host-b=1; Secure; Path=/",
    "__Host-chips=1; Secure; Path=/; Partitioned; SameSite=None",
]
NAMES = sorted(cookie.partition("=")[0] for cookie in COOKIES)


def exported(admin, name="shop"):
    return {cookie["name"]: cookie for cookie in admin.get(f"/v1/profiles/{name}/storage_state").json()["cookies"]}


@pytest.mark.parametrize(("tier", "on_localhost"), [("isolated", True), ("shared", False)])
def test_secure_cookies_of_a_plain_loopback_site_come_back(client, admin, site, tier, on_localhost):
    sign_in = site.page(f"<script>for (const each of {COOKIES}) document.cookie = each</script>", other=on_localhost)

    def sent_by(session):
        session.navigate(site.page("Home", "/home", other=on_localhost))
        return sorted(pair.partition("=")[0] for pair in site.hits("/home")[-1].headers["Cookie"].split("; "))

    with client.sessions.create(sign_in, tier=tier, profile="shop") as first:
        assert sent_by(first) == NAMES
        with first.fork(url="about:blank") as fork:
            assert sent_by(fork) == NAMES
    before = exported(admin)
    for _ in range(2):
        with client.sessions.create(tier=tier, profile="shop") as later:
            assert sent_by(later) == NAMES
        assert later.info.profile_saved is True
    after = exported(admin)
    assert after["secure"].pop("expires") == pytest.approx(before["secure"].pop("expires"), abs=1)
    assert after == before


def more_cookies_than_a_browser_holds():
    crowd = [{"name": f"c{number}", "value": "1", "domain": "crowd.example"} for number in range(250)]
    too_long = {"name": "long" + "g" * 2000, "value": "v" * 4000, "domain": "127.0.0.1"}
    return [*crowd, too_long, {"name": "seen", "value": "1", "domain": "127.0.0.1"}]


def test_cookies_that_the_browser_does_not_take_stay_until_a_page_sets_them(client, admin, site):
    cookies = more_cookies_than_a_browser_holds()
    admin.put("/v1/profiles/shop/storage_state", content=json.dumps({"cookies": cookies})).raise_for_status()
    with client.sessions.create(site.page(""), profile="shop") as session:
        session.evaluate("document.cookie = 'seen=; Max-Age=0'")
    assert exported(admin).keys() == {cookie["name"] for cookie in cookies[:-1]}
    with session.resume() as resumed:
        resumed.evaluate(f"document.cookie = '{cookies[-2]['name']}=short'")
    assert (len(exported(admin)), exported(admin)[cookies[-2]["name"]]["value"]) == (251, "short")


@pytest.mark.slow
def test_a_node_that_restarts_before_the_first_step_saves_all_that_the_profile_had(make_stack, site):
    stack = make_stack()
    client, admin, url = stack.sdk(), stack.http(stack.admin_key), site.page(STORE)
    with client.sessions.create(url, profile="shop") as first:
        first.evaluate("keep('t0ken')")
    cookies = json.dumps({"cookies": more_cookies_than_a_browser_holds()})
    admin.put("/v1/profiles/shop/storage_state?merge=true", content=cookies).raise_for_status()
    before = exported(admin)

    untouched = client.sessions.create(profile="shop")
    stack.kill("node")
    eventually(lambda: admin.delete(f"/v1/sessions/{untouched.id}").json().get("profile_saved"), 40)
    assert exported(admin).keys() == before.keys()
    with client.sessions.create(profile="shop") as later:
        stack.kill("node")
        later.navigate(url)
        assert later.evaluate("atFirstScript") == everywhere("t0ken")


def test_a_database_that_grows_too_large_is_kept_as_it_was(client, site):
    url = site.page(STORE)
    with client.sessions.create(url, profile="shop") as first:
        first.evaluate("keep('t0ken')")
    with client.sessions.create(url, profile="shop") as second:
        second.evaluate("put('cache', 'x'.repeat(31 * 2 ** 20)).then(() => 1)")
    assert second.info.profile_saved is False
    with client.sessions.create(url, profile="shop") as third:
        assert third.evaluate("atFirstScript") == everywhere("t0ken")


@pytest.mark.parametrize("kind", ["localStorage", "sessionStorage"])
def test_an_import_may_have_as_much_storage_as_a_browser_holds_and_no_more(client, admin, site, kind):
    def send(chars):
        origin = {"origin": site.origin, kind: [{"name": "a", "value": "x" * (chars - 1)}]}
        return admin.put("/v1/profiles/shop/storage_state", content=json.dumps({"origins": [origin]}))

    assert (send(5 * 2**20 + 1).status_code, send(5 * 2**20).status_code) == (413, 200)
    with client.sessions.create(site.page(""), profile={"name": "shop", "save": False}, record=False) as session:
        assert session.evaluate(f"{kind}.a.length") == 5 * 2**20 - 1
        assert session.evaluate(f"try {{ {kind}.b = '' }} catch (error) {{ error.name }}") == "QuotaExceededError"
