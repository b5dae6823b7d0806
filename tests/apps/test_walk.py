"""Seeded random actions in real apps. No reply may deny a change, call a busy page settled, or be a 500."""

import io
import random
import re
import time

import pytest
from PIL import Image, ImageChops

from cellwright import CellwrightError

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

STEPS = 8
FADES_S = 0.3
LATE_S = 0.5
"""How long after a reply the page is looked at again."""
CONTROL = re.compile(
    r"- (button|clickable|tab|menuitem|checkbox|gridcell|combobox|listitem|textbox)\b(.*)\[ref=(e\d+)\]"
)
AVOIDED = re.compile("(?i)log out|sign out|delete|shut down|disabled|upload|privacy|yes|help|profile and")
# Clocks, and what a kernel says of itself, change with no action.
BY_ITSELF = re.compile(r"\d+ ?\w+ ago|\bnow\b|\[ref=e\d+\]|cursor .*")


def picture(session, ref):
    session.evaluate("document.activeElement.blur()")
    time.sleep(FADES_S)
    try:
        return Image.open(io.BytesIO(session.screenshot(ref=ref))).convert("RGB")
    except CellwrightError as error:
        if error.status >= 500:
            raise
        return None


def changed_part(before, after):
    if before.size != after.size:
        return 1
    levels = ImageChops.difference(before, after).convert("L").histogram()
    return sum(levels[40:]) / sum(levels)


def walk(session, seed):
    choose, faults = random.Random(seed).choice, []
    for _ in range(STEPS):
        controls = [found for found in CONTROL.findall(session.act([]).snapshot) if not AVOIDED.search(found[1])]
        role, name, ref = choose(controls)
        # With the mouse on it and the focus off it, only what the click does can change its pixels.
        if not session.act([{"type": "hover", "ref": ref}]).ok:
            session.press("Escape")
            continue
        before = picture(session, ref)
        session.act([])
        step = session.act([{"type": "click", "ref": ref}], snapshot="diff")
        at_once = session.snapshot().snapshot
        time.sleep(LATE_S)
        later = session.snapshot().snapshot
        if step.settled and BY_ITSELF.sub("", at_once) != BY_ITSELF.sub("", later):
            faults.append(
                ("drew after it had settled", role, name, set(later.splitlines()) ^ set(at_once.splitlines()))
            )
        after = picture(session, ref) if step.ok and step.snapshot.startswith("# No change") else None
        if before and after and changed_part(before, after) > 0.02:
            faults.append(("changed its pixels", role, name))
    return faults


@pytest.mark.parametrize("name", ["grid", "calendar", "monaco", "quill"])
def test_a_walk_in_a_widget(session, widget, name):
    widget(name)
    assert walk(session, name) == []


def test_a_walk_in_django(session, django, sign_in):
    sign_in(f"{django.url}/admin/library/book/200/change/", "Username:", "Password:")
    assert walk(session, 1) == []


def test_a_walk_in_gitea(session, gitea, sign_in):
    issue = gitea.api("POST", "/repos/tester/demo/issues", {"title": "Walk"})
    sign_in(f"{gitea.url}/user/login", "Username or Email Address *", "Password")
    session.navigate(issue["html_url"])
    assert walk(session, 1) == []


def test_a_walk_in_jupyterlab(session, jupyterlab, sign_in):
    sign_in(f"{jupyterlab.url}/lab?reset", None, "Password or token:")
    session.wait(text="Launcher")
    assert walk(session, 1) == []
