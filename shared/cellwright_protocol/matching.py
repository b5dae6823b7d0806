"""How the plane has a node find a routine's target again, and read what a step has brought about."""

from typing import Literal

from pydantic import Field

from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.routines import Healed
from cellwright_wire.steps import Description


class Search(Request):
    """What the plane asks of a node, to find a target again."""

    target: Description
    row_has: list[str] = Field([], description="The parameters in its row, which then tell that row from others.")
    name_has: list[str] = Field([], description="The parameters in its name.")
    values: list[str] = Field([], description="Those of the run, which addresses and headings may repeat.")
    loose: bool = False
    reads: bool = Field(False, description="Its text is what is wanted, so it is found without it.")
    tab: Name | None = None


class Found(Reply):
    ref: str
    healed: Healed | None = None


class Look(Request):
    text: bool = Field(False, description="Also all of the page's text.")
    tab: Name | None = None


class Sign(Reply):
    kind: Literal["page", "heading", "dialog", "message", "error", "text"]
    text: str
    serial: str = Field(description="It changes when the page writes the text anew. A browser's own dialog has none.")


class Outcome(Reply):
    url: str
    loaded_url: str = Field("", description="Where its document came from, if the page has since changed its query.")
    status: int | None = None
    signs: list[Sign] = []
    text: str = ""
