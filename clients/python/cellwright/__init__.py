"""The Cellwright SDK."""

from cellwright._async.client import AsyncCellwright
from cellwright._async.session import AsyncSession
from cellwright._sync.client import Cellwright
from cellwright._sync.session import Session
from cellwright.errors import ActionError, UnreachableError
from cellwright_wire.actions import Step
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
