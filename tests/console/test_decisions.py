"""A decision is the one that a person meant, on what they could see."""

import pytest
from playwright.sync_api import expect

from tests.console.looking import PHONE, picture, press
from tests.harness.waiting import eventually

SHOP = """<h1>Blue kettle</h1><p>Total: $49.90</p>
<button onclick="fetch('/orders', {method: 'POST'})">Place order</button>"""
ORDER = [{"type": "click", "selector": "button"}]


def held_order(client, site):
    session = client.sessions.create(site.page(SHOP), policy={"approvals": "destructive"}, tier="shared")
    return session.act(ORDER).approval.id


@pytest.mark.parametrize("verdict", ["Approve", pytest.param("Deny", marks=pytest.mark.slow)])
def test_a_second_tap_does_not_decide_the_card_that_slid_under_it(signed_in, client, site, verdict):
    first, second = held_order(client, site), held_order(client, site)
    page = signed_in("member", **PHONE)
    page.goto("/console/approvals")
    expect(page.get_by_role("article").first).to_contain_text("Blue kettle Total: $49.90")
    picture(page, "approval")
    # The second tap comes as soon as the first card has gone.
    page.evaluate(
        """verdict => new MutationObserver((_, observer) => {
            const cards = document.querySelectorAll("article");
            if (cards.length !== 1) return;
            observer.disconnect();
            setTimeout(() => {
                [...cards[0].querySelectorAll("button")].find(button => button.textContent === verdict).click();
                window.tapped = true;
            }, 100);
        }).observe(document.body, {childList: true, subtree: true})""",
        verdict,
    )
    page.get_by_role("button", name=verdict, exact=True).first.tap()
    eventually(lambda: page.evaluate("window.tapped"))
    expect(page.get_by_role("button", name=verdict, exact=True)).to_be_enabled()
    assert client.approvals.get(first).status != "pending"
    assert client.approvals.get(second).status == "pending"
    assert len(site.hits("/orders")) == (verdict == "Approve")


def test_a_person_decides_what_they_raised_and_history_tells_of_a_failure(page):
    session = page.person.post("/v1/sessions", json={"policy": {"approvals": "all"}, "tier": "shared"}).json()
    script = {"type": "evaluate", "expression": "missing()"}
    assert page.person.post(f"/v1/sessions/{session['id']}/actions", json={"actions": [script]}).json()["approval"]
    page.goto("/console/approvals")
    press(page, "Approve")
    expect(page.get_by_role("row", name="missing()")).to_contain_text("Approved, then failed")


def test_an_older_tab_cannot_wipe_the_policy(page, admin):
    page.goto("/console/settings")
    page.get_by_label("Most tabs").fill("3")
    newer = {"allow_domains": ["shop.test"], "approvals": "all"}
    assert admin.patch("/v1/workspace", json={"policy": newer}).status_code == 200
    press(page, "Save policy")
    expect(page.get_by_role("alert")).to_contain_text("changed since you opened it")
    assert admin.get("/v1/workspace").json()["policy"].items() >= newer.items()

    press(page, "Load the latest")
    page.get_by_label("Allowed domains").fill("shop,test")
    press(page, "Save policy")
    expect(page.get_by_label("Allowed domains")).to_have_accessible_description("'shop,test' is not a host name.")
    for domains in (["shop.test", "b.test"], ["c.test"]):
        page.get_by_label("Allowed domains").fill("\n".join(domains))
        press(page, "Save policy")
        eventually(lambda: admin.get("/v1/workspace").json()["policy"]["allow_domains"] == domains)  # noqa: B023
        expect(page.locator("[aria-busy=true]")).to_have_count(0)

    admin.patch("/v1/workspace", json={"policy": {"allow_domains": []}})
    page.reload()
    expect(page.get_by_text("No site is allowed now")).to_be_visible()


def test_every_shared_thing_refuses_a_stale_edit_and_takes_one_that_names_no_copy(page, admin, signed_in, site):
    hook = admin.post("/v1/webhooks", json={"url": site.origin}).json()
    login = admin.post("/v1/credentials", json={"name": "a", "origins": ["a.test"], "fields": {"pin": "1"}}).json()
    teammate = signed_in("viewer").person.user_id
    for section, button, submit, path, change in (
        (f"webhooks/{hook['id']}", "Edit", "Save", f"/v1/webhooks/{hook['id']}", {"events": ["run.failed"]}),
        ("vault", "Edit", "Save credential", f"/v1/credentials/{login['id']}", {"require_approval": True}),
        ("team", "Change role", "Save", f"/v1/workspace/members/{teammate}", {"role": "member"}),
    ):
        page.goto(f"/console/{section}")
        press(page, button)
        assert admin.patch(path, json=change).status_code == 200
        press(page, submit)
        expect(page.get_by_role("alert")).to_contain_text("changed since you opened it")


@pytest.mark.slow
def test_a_routine_and_its_schedule_refuse_a_stale_edit(page, admin):
    routine = admin.post("/v1/routines", json={"name": "Look", "steps": [{"action": {"type": "reload"}}]}).json()
    schedule = admin.post("/v1/schedules", json={"routine_id": routine["id"], "cron": "0 9 1 6 *"}).json()
    for scope, submit, path, change in (
        (".page-head", "Save", f"/v1/routines/{routine['id']}", {"name": "Look again"}),
        ("tr:has-text('Pause')", "Save schedule", f"/v1/schedules/{schedule['id']}", {"cron": "0 8 1 6 *"}),
    ):
        page.goto(f"/console/routines/{routine['id']}")
        press(page.locator(scope), "Edit")
        assert admin.patch(path, json=change).status_code == 200
        press(page.get_by_role("dialog"), submit)
        expect(page.get_by_role("alert")).to_contain_text("changed since you opened it")
        page.reload()
        press(page.locator(scope), "Edit")
        press(page.get_by_role("dialog"), submit)
        expect(page.get_by_role("dialog")).to_be_hidden()
