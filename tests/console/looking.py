"""What the console's tests share: axe-core, and the remote page as it appears in a viewer."""

import os
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
_AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}


def picture(page, name):
    """Saves one for a developer to look at, if SCREENSHOTS names a folder."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def serious_faults(page):
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text())
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    serious = [fault for fault in found if fault["impact"] in ("serious", "critical")]
    return [(page.url, fault["id"], node["html"][:150]) for fault in serious for node in fault["nodes"]]


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def until_live(scope):
    expect(scope.locator(".viewer canvas")).to_be_visible()
    expect(scope.locator(".veil")).to_have_count(0)


def take_over(scope):
    until_live(scope)
    press(scope, "Take over")
    expect(scope.get_by_text("You are in control")).to_be_visible()


def spot(scope, x, y, viewport=(1280, 720)):
    """Where a point of the remote page is in the viewer's own window."""
    box = scope.locator("canvas").bounding_box()
    scale = min(box["width"] / viewport[0], box["height"] / viewport[1])
    return (
        box["x"] + box["width"] / 2 + (x - viewport[0] / 2) * scale,
        box["y"] + box["height"] / 2 + (y - viewport[1] / 2) * scale,
    )
