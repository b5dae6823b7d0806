"""The snippets of the docs' page for other people's clients, pointed at a test's own servers."""

import re

from tests.clients.running import ROOT


def snippet(section, language, stack, page_url):
    pages = [path.read_text() for path in (ROOT / "docs").glob("*.md")]
    parts = [part for page in pages for part in page.split("\n## ") if part.startswith(f"{section}\n")]
    [code] = [code for part in parts for code in re.findall(rf"```{language}\n(.*?)```", part, re.DOTALL)]
    code = code.replace("http://127.0.0.1:8700", stack.url).replace("https://example.com", page_url)
    assert "https://" not in code
    return code
