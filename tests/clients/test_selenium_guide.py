import sys

import pytest

from tests.clients.guide import snippet
from tests.clients.running import run


@pytest.mark.slow
def test_the_snippet_for_selenium(stack, workspace, start_page, tmp_path):
    env = {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
    quiet = {"SE_OFFLINE": "true", "SE_AVOID_STATS": "true"}
    code = snippet("Selenium", "python", stack, start_page)
    assert run(sys.executable, "-W", "error", "-c", code, home=tmp_path, **env, **quiet) == "Start\n"
