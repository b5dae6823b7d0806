"""The exception tree, the problem document that carries it over HTTP, and the codes that no one domain owns.

The browsing commands import this as they start, so it imports nothing that is slow to load.
"""

import json
from http import HTTPStatus

PROBLEM_JSON = "application/problem+json"


class CellwrightError(Exception):
    def __init__(self, code: str, detail: str, status: int, retry_after: int | None = None) -> None:
        super().__init__(code, detail, status, retry_after)
        self.code = code
        self.detail = detail
        self.status = status
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"

    def problem_json(self) -> str:
        """As a `Problem`."""
        title = HTTPStatus(self.status).phrase
        problem = {
            "type": "about:blank",
            "title": title,
            "status": self.status,
            "code": self.code,
            "detail": self.detail,
        }
        return json.dumps(problem, ensure_ascii=False, separators=(",", ":"))

    def headers(self) -> dict[str, str]:
        if self.status == HTTPStatus.UNAUTHORIZED:
            return {"WWW-Authenticate": "Bearer"}
        return {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}


class InvalidRequestError(CellwrightError):
    """The request is malformed, or past a limit of size."""


class AuthenticationError(CellwrightError):
    """The key or ticket is missing, wrong, expired or revoked."""


class ForbiddenError(CellwrightError):
    """A scope, a policy or a plan does not allow this."""


class NotFoundError(CellwrightError):
    """There is no such thing in this workspace."""


class ConflictError(CellwrightError):
    """The thing is in a state that does not allow this."""


class SessionClosedError(CellwrightError):
    """The session has ended."""


class LimitError(CellwrightError):
    """The workspace is at a limit. Try again after `retry_after` seconds."""


class UnavailableError(CellwrightError):
    """A part of the service is away or full. Try again after `retry_after` seconds."""


ERROR_CLASSES: dict[int, type[CellwrightError]] = {
    400: InvalidRequestError,
    401: AuthenticationError,
    402: ForbiddenError,
    403: ForbiddenError,
    404: NotFoundError,
    409: ConflictError,
    410: SessionClosedError,
    413: InvalidRequestError,
    429: LimitError,
    503: UnavailableError,
}


class ErrorCode:
    """One stable code. Call it with a detail to make the exception: `raise NOT_FOUND("No such session.")`."""

    def __init__(self, name: str, status: int, retry_after: int | None = None) -> None:
        self.name = name
        self.status = status
        self.retry_after = retry_after

    def __call__(self, detail: str, *, retry_after: int | None = None) -> CellwrightError:
        error_class = ERROR_CLASSES.get(self.status, CellwrightError)
        return error_class(self.name, detail, self.status, retry_after or self.retry_after)

    def matches(self, error: CellwrightError) -> bool:
        return error.code == self.name


INVALID_REQUEST = ErrorCode("invalid_request", 400)
UNAUTHORIZED = ErrorCode("unauthorized", 401)
FORBIDDEN = ErrorCode("forbidden", 403)
NOT_FOUND = ErrorCode("not_found", 404)
REQUEST_TIMEOUT = ErrorCode("request_timeout", 408)
CONFLICT = ErrorCode("conflict", 409)
IDEMPOTENCY_CONFLICT = ErrorCode("idempotency_conflict", 422)
TOO_LARGE = ErrorCode("too_large", 413)
RATE_LIMITED = ErrorCode("rate_limited", 429, retry_after=1)
INTERNAL = ErrorCode("internal", 500)
UNAVAILABLE = ErrorCode("unavailable", 503, retry_after=1)


def error_from_reply(status: int, body: bytes, retry_after: str | None = None) -> CellwrightError:
    """Rebuilds the exception behind an HTTP error, which may also be a load balancer's own page."""
    wait = int(retry_after) if retry_after and retry_after.isdecimal() else None
    try:
        problem = json.loads(body)
        return ErrorCode(str(problem["code"]), status, wait)(str(problem["detail"]))
    except (ValueError, TypeError, KeyError):
        detail = f"The server answered {status}: {body[:200].decode(errors='replace')}"
        return (UNAVAILABLE if status in (502, 503, 504) else ErrorCode("http_error", status))(detail)
