import json
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from cellwright_node.browsers.runtimes.executable import find_browser
from tests.business.people import member_of
from tests.business.plans import PLANS
from tests.harness.services import require
from tests.harness.stack import Stack

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium


@pytest.fixture(scope="package")
def browser(chromium):
    with closing(chromium.launch(executable_path=find_browser())) as launched:
        yield launched


@pytest.fixture(scope="package")
def full_chromium():
    require(shutil.which("chromium"), "the full Chromium, which takes extensions")
    return shutil.which("chromium")


@pytest.fixture
def new_page(browser):
    """Each page is another person's. A script error or a breach of the content security policy fails the test."""
    contexts, faults = [], []

    def make(**options):
        contexts.append(context := browser.new_context(**{"viewport": {"width": 1360, "height": 860}} | options))
        context.set_default_timeout(15_000)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        return page

    yield make
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def signed_in(new_page, stack, workspace):
    def make(role="owner", **options):
        page = new_page(base_url=stack.url, **options)
        page.person = member_of(stack, workspace.id, role)
        name, _, value = page.person.headers["Cookie"].partition("=")
        page.context.add_cookies([{"name": name, "value": value, "url": stack.url}])
        return page

    return make


@pytest.fixture
def page(signed_in):
    return signed_in()


@pytest.fixture(scope="package")
def open_stack(tmp_path_factory, inbox, cell_image):
    """With open signup, whose workspaces run only in sealed cells."""
    env = {
        "CELLWRIGHT_SIGNUP_OPEN": "1",
        "CELLWRIGHT_SMTP_HOST": "127.0.0.1",
        "CELLWRIGHT_SMTP_PORT": str(inbox.port),
        "CELLWRIGHT_SMTP_SECURITY": "none",
        "CELLWRIGHT_PLANS": json.dumps([{"id": "free", "seats": 3, "monthly_hours": 1}, *PLANS[1:]]),
    }
    with closing(Stack(tmp_path_factory.mktemp("open"), runtime="docker", env=env)) as stack:
        yield stack
