"""One log set-up for every service: JSON lines on standard error, or plain lines on a terminal."""

import logging
import sys
from contextlib import suppress

import structlog

REQUEST_ID_HEADER = "X-Request-Id"


class _LossyLogger(structlog.WriteLogger):
    """Drops a line that cannot be written, as on a full disk, so that logging never fails the work itself."""

    def msg(self, message: str) -> None:
        with suppress(OSError):
            super().msg(message)

    log = debug = info = warn = warning = fatal = failure = err = error = critical = exception = msg


def configure_logs(part: str, level: str = "info") -> None:
    def name_part(_logger: object, _method: str, event: structlog.typing.EventDict) -> structlog.typing.EventDict:
        event["part"] = part
        return event

    common: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        name_part,
        structlog.processors.format_exc_info,  # Tracebacks without locals, which may hold secrets.
    ]
    renderer: structlog.typing.Processor = (
        structlog.dev.ConsoleRenderer(exception_formatter=structlog.dev.plain_traceback)
        if sys.stderr.isatty()
        else structlog.processors.JSONRenderer()
    )
    structlog.configure(
        processors=[*common, renderer],
        wrapper_class=structlog.make_filtering_bound_logger(level.upper()),
        logger_factory=lambda *_: _LossyLogger(sys.stderr),
        cache_logger_on_first_use=True,
    )
    # Libraries log whole URLs below the warning level, and a URL may hold a ticket.
    handler = logging.StreamHandler()
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processor=renderer, foreign_pre_chain=common))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
