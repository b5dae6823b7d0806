"""How the plane has a node find a routine's target again."""

from pydantic import Field

from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.routines import Description, Healed


class Search(Request):
    """What the plane asks of a node, to find a target again."""

    target: Description
    row_has: list[str] = Field([], description="The parameters in its row, which then tell that row from others.")
    tab: Name | None = None


class Found(Reply):
    ref: str
    healed: Healed | None = None
