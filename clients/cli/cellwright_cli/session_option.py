"""The options of a managing command that is about one session."""

from dataclasses import dataclass
from typing import Annotated

from cyclopts import Parameter
from pydantic import BaseModel

from cellwright import Cellwright, Session
from cellwright.cli.current import current_session
from cellwright.cli.terminal import printable


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Common:
    session: Annotated[str | None, Parameter(alias="-s")] = None
    """Default: CELLWRIGHT_SESSION, or the session last opened from this folder or one above it."""
    json: bool = False
    """Print the API's reply as JSON."""

    def handle(self) -> Session:
        session_id = self.session_id()
        return Cellwright().sessions.attach(session_id)

    def session_id(self) -> str:
        return current_session(self.session)

    def show(self, reply: BaseModel, text: str) -> None:
        print(reply.model_dump_json() if self.json else printable(text))


DEFAULTS = Common()
