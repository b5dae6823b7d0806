import pytest

from tests.clients.running import HERE
from tests.harness.services import require


@pytest.fixture(scope="session")
def node_modules():
    require((HERE / "node_modules").exists(), "the Node clients (scripts/install-test-tools)")
    return HERE / "node_modules"


@pytest.fixture
def start_page(site):
    """Its one link leads to a page with the title Arrived."""
    site.page("<title>Arrived</title><h1>Arrived</h1>", "/arrived")
    return site.page("<title>Start</title><a href=/arrived>Onward</a>")
