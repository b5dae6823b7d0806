"""What the rows run against. Each part starts when it is first used, and all stop together."""

import tempfile
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path

from playwright.sync_api import BrowserType, sync_playwright

from benchmarks import peers
from benchmarks.rest import PlainRest
from tests.harness.site import Site
from tests.harness.stack import Stack

DOCS = Path("/usr/share/doc/python3.11/html")
SMALL_PAGE = """<title>Counter</title><h1>Counter</h1><nav><a href=#a>Home</a> <a href=#b>About</a></nav>
<label>Name <input></label> <button onclick="count.textContent = `Count ${++window.n}`">Add</button>
<p id=count>Count 0</p><script>window.n = 0</script>"""


class Arena(ExitStack):
    def __init__(self, rounds: int) -> None:
        super().__init__()
        self.rounds = rounds

    def stack(self, runtime: str, *, warm: int = 2, capacity: int = 64) -> Stack:
        """`cellwright up` with its defaults, but for room to grow."""
        folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        stack = Stack(
            folder, "--capacity", str(capacity), runtime=runtime, warm=warm, env={"CELLWRIGHT_LOG_LEVEL": "warning"}
        )
        return self.enter_context(closing(stack))

    def rest(self) -> PlainRest:
        return self.enter_context(closing(PlainRest(self.docker.url, self.docker.api_key)))

    @cached_property
    def docker(self) -> Stack:
        return self.stack("docker")

    @cached_property
    def process(self) -> Stack:
        return self.stack("process")

    @cached_property
    def site(self) -> Site:
        site = self.enter_context(closing(Site()))
        site.folder(DOCS, "/docs")
        return site

    @cached_property
    def small_page(self) -> str:
        return str(self.site.page(SMALL_PAGE))

    @cached_property
    def chromium(self) -> BrowserType:
        return self.enter_context(sync_playwright()).chromium

    @cached_property
    def browserless(self) -> tuple[str, int]:
        return self.enter_context(peers.browserless())

    @cached_property
    def playwright_mcp(self) -> peers.StdioMcp:
        return self.enter_context(peers.playwright_mcp())

    @cached_property
    def agent_browser(self) -> peers.AgentBrowser:
        return self.enter_context(closing(peers.AgentBrowser()))
