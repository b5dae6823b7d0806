"""The Cellwright SDK.

Its names are imported when they are first used, so that a command which needs none of them starts quickly.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cellwright._async.client import AsyncCellwright
    from cellwright._async.session import AsyncSession
    from cellwright._sync.client import Cellwright
    from cellwright._sync.session import Session
    from cellwright.errors import ActionError, UnreachableError
    from cellwright_wire.errors import (
        AuthenticationError,
        CellwrightError,
        ConflictError,
        ForbiddenError,
        InvalidRequestError,
        LimitError,
        NotFoundError,
        SessionClosedError,
        UnavailableError,
    )
    from cellwright_wire.policy import Policy
    from cellwright_wire.results import Step
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        value = globals()[name] = getattr(import_module(_HOMES.get(name, "cellwright_wire.errors")), name)
        return value

    def __dir__():
        return __all__


_HOMES = {
    "ActionError": "cellwright.errors",
    "AsyncCellwright": "cellwright._async.client",
    "AsyncSession": "cellwright._async.session",
    "Cellwright": "cellwright._sync.client",
    "Policy": "cellwright_wire.policy",
    "Session": "cellwright._sync.session",
    "Step": "cellwright_wire.results",
    "UnreachableError": "cellwright.errors",
}

__all__ = [
    "ActionError",
    "AsyncCellwright",
    "AsyncSession",
    "AuthenticationError",
    "Cellwright",
    "CellwrightError",
    "ConflictError",
    "ForbiddenError",
    "InvalidRequestError",
    "LimitError",
    "NotFoundError",
    "Policy",
    "Session",
    "SessionClosedError",
    "Step",
    "UnavailableError",
    "UnreachableError",
]
