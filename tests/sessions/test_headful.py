"""Self mode on the operator's display, which here is a virtual one."""

import io
import shutil
import subprocess

import pytest
from PIL import Image

from tests.harness.processes import browser_of
from tests.harness.services import require


@pytest.fixture
def display():
    require(shutil.which("Xvfb") and shutil.which("chromium"), "Xvfb and a full Chromium")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        yield f":{server.stdout.readline().strip()}"
        server.terminate()


@pytest.mark.parametrize("tier", ["isolated", "shared"])
@pytest.mark.slow
def test_a_browser_with_a_window_is_driven_like_any_other(display, make_stack, site, tier):
    stack = make_stack("--headful", env={"DISPLAY": display})
    url = site.page("""<input aria-label=Name id=n><button onclick="document.title = n.value">Go</button>""")
    with stack.sdk().sessions.create(url, tier=tier, policy={"allow_domains": ["127.0.0.1"]}) as session:
        assert "--headless" not in " ".join(browser_of(stack, session.id).cmdline())
        session.fill("input", "Zoë")
        assert session.click("button").title == "Zoë"
        assert Image.open(io.BytesIO(session.screenshot())).size == (1280, 720)
        assert session.act([{"type": "navigate", "url": stack.url}]).failure.code == "blocked"
