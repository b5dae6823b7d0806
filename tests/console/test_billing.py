import json

import pytest
from playwright.sync_api import expect

from tests.business.fake_stripe import FakeStripe
from tests.business.people import member_of
from tests.business.plans import PLANS
from tests.business.test_billing import buy, tell


@pytest.mark.slow
def test_an_upgrade_leads_to_the_bank_and_ends_on_the_new_plan(make_stack, site, new_page):
    stripe = FakeStripe(site)
    stack = make_stack(warm=0, env=stripe.environment | {"CELLWRIGHT_PLANS": json.dumps(PLANS)})
    assert stack.cli("admin", "stripe-setup").returncode == 0
    owner = member_of(stack, stack.new_workspace().id, "owner")
    subscription = buy(stack, stripe, owner, "team")
    stripe.needs_confirmation = True

    page = new_page()
    name, _, value = owner.headers["Cookie"].partition("=")
    page.context.add_cookies([{"name": name, "value": value, "url": stack.url}])
    page.goto(f"{stack.url}/console/billing")
    page.get_by_role("button", name="Choose Pro").click()
    page.get_by_role("button", name="Switch plan").click()
    url = page.get_by_role("link", name="Confirm the payment").get_attribute("href")
    expect(page.get_by_text("Your plan has changed.")).to_have_count(0)

    stripe.confirm(url)
    tell(stack, stripe, subscription)
    expect(page.get_by_text("Your plan has changed.")).to_be_visible()
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator(".plan.current")).to_contain_text("Pro")
