"""Errors that arise in the client. Those that a server sends are in `cellwright_wire.errors`."""

from __future__ import annotations

from cellwright_wire.errors import CellwrightError, UnavailableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cellwright_wire.results import Step


class ActionError(CellwrightError):
    """An action failed. `code` says how, and `step` holds the page as it is now."""

    def __init__(self, step: Step) -> None:
        assert step.failure is not None
        super().__init__(step.failure.code, step.failure.message, 200)
        self.step = step


class UnreachableError(UnavailableError):
    """No server answered."""

    def __init__(self, url: str, cause: Exception) -> None:
        detail = f"{url} did not answer ({str(cause) or type(cause).__name__}). Is `cellwright up` running?"
        super().__init__("unreachable", detail, 503)


def unexpected_reply(url: str) -> CellwrightError:
    detail = f"{url} did not answer as this release of Cellwright does. Check the server's URL."
    return CellwrightError("unexpected_reply", detail, 502)
