"""Assembles the replica. Each module below `routes` lists its own handlers as `ROUTES`."""

import importlib
import pkgutil
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from litestar import Litestar, MediaType
from litestar.openapi.plugins import JsonRenderPlugin
from litestar.openapi.spec import Components, SecurityScheme
from litestar.plugins.pydantic import PydanticPlugin
from litestar.types import Message, Scope

from cellwright_api import routes
from cellwright_api.dict_schemas import DictSchemas
from cellwright_api.openapi import ExactConfig, document_router
from cellwright_api.web.access import DEPENDENCIES
from cellwright_api.web.idempotency import idempotent_posts
from cellwright_api.web.problems import MAX_BODY_BYTES, problem_response
from cellwright_api.web.settings import ApiSettings
from cellwright_core.domains.keys.revocation_watch import KeyWatch
from cellwright_core.plane import open_plane
from cellwright_core.workflows.fleet.losses import LossWatch
from cellwright_plumbing.logs import configure_logs
from cellwright_wire.accounts import SESSION_COOKIE


async def _forbid_caching(message: Message, _scope: Scope) -> None:
    """A CDN keeps a reply that says nothing if its path ends in .pdf or .png, and then serves it with no key."""
    if message["type"] == "http.response.start":
        headers = list(message.get("headers", ()))
        if not any(name.lower() == b"cache-control" for name, _ in headers):
            headers.append((b"cache-control", b"no-store"))
        message["headers"] = headers


def create_app(settings: ApiSettings | None = None) -> Litestar:
    settings = settings or ApiSettings()
    configure_logs("api", settings.log_level)

    @asynccontextmanager
    async def lifespan(app: Litestar) -> AsyncIterator[None]:
        async with open_plane(settings) as plane:
            app.state.update(
                plane=plane, settings=settings, key_watch=KeyWatch(plane.db, plane.directory, plane.background)
            )
            LossWatch(plane)
            yield

    modules = [importlib.import_module(m.name) for m in pkgutil.walk_packages(routes.__path__, f"{routes.__name__}.")]
    return Litestar(
        route_handlers=[handler for module in modules for handler in getattr(module, "ROUTES", ())],
        before_send=[_forbid_caching],
        dependencies=DEPENDENCIES,
        exception_handlers={Exception: problem_response},
        lifespan=[lifespan],
        logging_config=None,
        middleware=[idempotent_posts],
        plugins=[DictSchemas(), PydanticPlugin(prefer_alias=True)],
        request_max_body_size=MAX_BODY_BYTES,
        openapi_config=ExactConfig(
            title="Cellwright",
            version=version("cellwright"),
            openapi_router=document_router(),
            render_plugins=[JsonRenderPlugin(path="/", media_type=MediaType.JSON)],
            components=Components(
                security_schemes={
                    "key": SecurityScheme(type="http", scheme="bearer"),
                    "web_session": SecurityScheme(type="apiKey", name=SESSION_COOKIE, security_scheme_in="cookie"),
                }
            ),
            security=[{"key": []}, {"web_session": []}],
            use_handler_docstrings=True,
        ),
    )
