"""The fenced snippets of a Markdown page."""

import re
from pathlib import Path

INTEGRATIONS = Path(__file__).parents[2] / "docs" / "guides" / "integrations.md"


def snippets(page=INTEGRATIONS):
    """Each as its section's heading, its language and its text."""
    heading = ""
    for match in re.finditer(r"^## ([^\n]+)$|^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE):
        if match[1]:
            heading = match[1]
        else:
            yield heading, match[2], match[3]
