"""Runs one part of the system in the foreground."""

from collections.abc import Coroutine
from typing import Any

import uvloop

from cellwright.cli.failure import CommandError


def api() -> None:
    from cellwright_api.main import serve
    from cellwright_api.web.settings import ApiSettings

    settings = ApiSettings()
    serve(settings.host, settings.port)


def node() -> None:
    from cellwright_node.main import serve
    from cellwright_node.server.settings import NodeSettings

    _run(serve(NodeSettings()))


def jobs() -> None:
    from cellwright_jobs.worker import JobsSettings, serve

    _run(serve(JobsSettings()))


def kms() -> None:
    from cellwright_kms.main import KmsSettings, serve

    _run(serve(KmsSettings()))


def _run(service: Coroutine[Any, Any, None]) -> None:
    try:
        uvloop.run(service)
    except (ValueError, OSError) as error:  # A wrong setting, or a host that lacks something.
        raise CommandError(str(error)) from None
