"""Fills in the generated pages, and lets links out of docs/ work on the site as they do in the repository."""

import re
from collections.abc import Callable
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

from manual import commands, rest, settings

_ROOT = Path(__file__).parents[2]
_GENERATORS: dict[str, Callable[[], str]] = {
    "commands": commands.reference,
    "rest": rest.reference,
    "settings": settings.reference,
}
# What follows the marker is for those who read the page in the repository.
_MARKER = re.compile(r"<!-- generated: (\w+) -->.*", re.DOTALL)
_OUTSIDE_LINK = re.compile(r"\]\(\.\./\.\./([^)]+)\)")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Copies each linked file of the repository into the site, as plain text."""
    linked = {path for file in files.documentation_pages() for path in _OUTSIDE_LINK.findall(file.content_string)}
    for path in sorted(linked):
        files.append(File.generated(config, f"repository/{path}.txt", content=(_ROOT / path).read_bytes()))
    return files


def on_page_markdown(markdown: str, page: Page, config: MkDocsConfig, files: Files) -> str:
    markdown = _OUTSIDE_LINK.sub(r"](../repository/\1.txt)", markdown)
    return _MARKER.sub(lambda marker: _GENERATORS[marker[1]](), markdown)
