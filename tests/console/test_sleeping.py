import pytest
from playwright.sync_api import expect

from tests.harness.waiting import throughout
from tests.sleep.shop import SHOP, assert_is_back, shop_in

pytestmark = pytest.mark.slow


def test_looking_does_not_wake_a_session_and_a_link_can_take_it_over(page, new_page, stack, workspace, client, site):
    session = shop_in(client, site.page(SHOP))
    guest = new_page()
    guest.goto(stack.sdk(workspace.admin_key).live.create(session.id, control=True).url)
    expect(guest.get_by_role("button", name="Take over")).to_be_visible()
    page.goto(f"/console/sessions/{session.id}")
    page.get_by_role("button", name="Sleep").click()
    expect(page.get_by_text("Session went to sleep")).to_be_visible()
    expect(guest.get_by_text("This session is sleeping")).to_be_visible()
    for panel in ("Snapshot", "Console", "Network", "Files", "Details"):
        page.get_by_text(panel, exact=True).first.click()
    throughout(1.5, lambda: session.refresh().status == "sleeping")

    guest.get_by_role("button", name="Take over").click()
    guest.get_by_role("button", name="Hand back").click()
    page.get_by_text("Snapshot", exact=True).first.click()
    expect(page.get_by_text("Cart: 1 1").first).to_be_visible()
    assert assert_is_back(session).woke
