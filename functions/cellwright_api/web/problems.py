"""Turns every failure into a problem document, in this one place."""

from typing import Any

from litestar import Request, Response
from litestar.exceptions import HTTPException, InternalServerException, SerializationException, ValidationException
from pydantic import ValidationError

from cellwright_core.infra.outages import explain
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, PROBLEM_JSON, TOO_LARGE, CellwrightError, ErrorCode
from cellwright_wire.problems import invalid_request

MAX_BODY_BYTES = 16 * 2**20


def problem_response(_request: Request[Any, Any, Any], exception: Exception) -> Response[bytes]:
    error = error_of(exception)
    body = error.problem_json().encode()
    headers = dict(exception.headers or {}) if isinstance(exception, HTTPException) else {}
    return Response(body, status_code=error.status, media_type=PROBLEM_JSON, headers=headers | error.headers())


def error_of(exception: Exception) -> CellwrightError:
    if isinstance(exception, RecursionError):
        return INVALID_REQUEST("The body is nested too deeply.")
    if isinstance(exception, UnicodeError):
        return INVALID_REQUEST("The request holds text that is not valid UTF-8.")
    if not isinstance(exception, HTTPException):
        return explain(exception)
    if isinstance(exception.__cause__, SerializationException):
        return INVALID_REQUEST(f"The body is not valid JSON: {exception.detail}")
    # Litestar takes a fault in a body's field for its own, if the field has the name of one of our dependencies.
    if isinstance(exception, ValidationException | InternalServerException):
        cause = exception.__cause__
        while cause is not None and not isinstance(cause, ValidationError):
            cause = cause.__cause__ or cause.__context__
        if cause is not None:
            return invalid_request(cause)
        if isinstance(exception.extra, list):
            return INVALID_REQUEST("; ".join(f"{fault.get('key')}: {fault['message']}" for fault in exception.extra))
    match exception.status_code:
        case 404:
            return NOT_FOUND("There is no such route. /openapi.json lists them.")
        case 405:
            return ErrorCode("method_not_allowed", 405)("This route does not take that method.")
        case 413:
            return TOO_LARGE(f"The body is too large. JSON may have {MAX_BODY_BYTES // 2**20} MiB.")
        case status if status < 500:
            return INVALID_REQUEST(exception.detail)
        case _:
            return explain(exception)
