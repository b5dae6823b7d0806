"""Every page loads, fits its screen and passes axe-core. SCREENSHOTS=folder also saves a picture of each."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.console.looking import serious_faults
from tests.console.tour import OUTSIDE, furnish

SCREENS = {"desktop": {"width": 1360, "height": 860}, "phone": {"width": 390, "height": 780}}


@pytest.mark.slow
@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("screen", SCREENS)
def test_every_page(stack, signed_in, client, admin, site, screen, theme):
    paths = furnish(client, admin, site) | {name: name for name in OUTSIDE}
    page = signed_in(viewport=SCREENS[screen], color_scheme=theme)
    stack.sql("UPDATE users SET operator = true, name = 'Operator' WHERE id = :id", id=page.person.user_id)
    faults = []
    for name, path in paths.items():
        page.goto(f"/console/{path}")
        expect(page.locator("h1")).to_be_visible()
        expect(page.locator(".skeleton, .veil")).to_have_count(0)
        expect(page.get_by_role("alert")).to_have_count(1 if name in ("invite", "reset", "verify") else 0)
        faults += serious_faults(page)
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append((name, "wider than the screen"))
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=Path(folder) / f"{screen}-{theme}-{name}.png", full_page=True)
    assert faults == []
