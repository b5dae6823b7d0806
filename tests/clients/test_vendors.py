import pytest

from tests.clients.running import HERE, run

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("node_modules")]


@pytest.mark.parametrize(("vendor", "ended"), [("browserbase", "COMPLETED"), ("steel", "released")])
def test_the_node_sdk_creates_connects_and_releases(stack, workspace, start_page, tmp_path, vendor, ended):
    arguments = (vendor, f"{stack.url}/compat/{vendor}", workspace.api_key, start_page)
    assert run("node", HERE / "vendors.mjs", *arguments, home=tmp_path).split() == ["Start", ended]
