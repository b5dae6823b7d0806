"""What Litestar gets wrong or cannot know about the OpenAPI document, put right in this one place."""

import re
from dataclasses import dataclass, fields
from typing import Any

from litestar import Router
from litestar.connection import ASGIConnection
from litestar.exceptions import NotFoundException
from litestar.openapi import OpenAPIConfig
from litestar.openapi.spec import OpenAPI

from cellwright_wire.base import Request
from cellwright_wire.errors import PROBLEM_JSON
from cellwright_wire.live import ViewState
from cellwright_wire.problems import Problem

Json = dict[str, Any]

_DOCUMENT = "/openapi.json"
_SESSION = "/v1/sessions/{session_id}"
_REDIRECT = {"description": "A link to the file in the object store, which works for an hour."}


def document_router() -> Router:
    """Litestar adds routes of its own below the document, such as a 404 page in HTML."""

    async def only_the_document(connection: ASGIConnection[Any, Any, Any, Any], _handler: object) -> None:
        if connection.scope["path"].rstrip("/") != _DOCUMENT:
            raise NotFoundException

    return Router(_DOCUMENT, route_handlers=[], guards=[only_the_document], include_in_schema=False)


class ExactConfig(OpenAPIConfig):
    def to_openapi_schema(self) -> OpenAPI:
        plain = super().to_openapi_schema()
        return _ExactDocument(**{field.name: getattr(plain, field.name) for field in fields(plain)})


@dataclass
class _ExactDocument(OpenAPI):
    def to_schema(self) -> Json:
        document: Json = _with_any_of(super().to_schema())
        _mend_models(document["components"]["schemas"])
        _mend_operations(document["paths"])
        _add_path_parameters(document["paths"])
        return document


def _ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _with_any_of(part: Any) -> Any:
    """A union's members may overlap, as integer and number do, and `oneOf` would then refuse a good value."""
    if isinstance(part, list):
        return [_with_any_of(inner) for inner in part]
    if isinstance(part, dict):
        return {"anyOf" if name == "oneOf" else name: _with_any_of(inner) for name, inner in part.items()}
    return part


def _requests(base: type[Request]) -> set[str]:
    children = [child for child in base.__subclasses__() if child.__module__.startswith("cellwright_wire")]
    return {name for child in children for name in (child.__name__, *_requests(child))}


def _mend_models(schemas: Json) -> None:
    for name in _requests(Request) & schemas.keys():
        schemas[name]["additionalProperties"] = False
    for action in schemas["Batch"]["properties"]["actions"]["items"]["anyOf"]:
        # Its `type` has a default only for Python's sake.
        schema = schemas[action["$ref"].rpartition("/")[2]]
        schema["required"] = sorted({"type", *schema["required"]})
        schema["properties"]["type"].pop("default", None)
    schemas["Problem"] = Problem.model_json_schema()
    # The live view's socket sends this, and no route does.
    schemas["ViewState"] = ViewState.model_json_schema(ref_template=_ref("{model}")["$ref"])
    for name, part in schemas["ViewState"].pop("$defs").items():
        schemas.setdefault(name, part)


def _add_path_parameters(paths: Json) -> None:
    """Litestar lists only those that a handler or a dependency takes as arguments, and `TheRoute` reads its own."""
    for path, operations in paths.items():
        for operation in operations.values():
            listed = {parameter["name"] for parameter in operation.get("parameters", []) if parameter["in"] == "path"}
            for name in reversed(re.findall(r"{(\w+)}", path)):
                if name not in listed:
                    parameter = {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
                    operation.setdefault("parameters", []).insert(0, parameter)


def _mend_operations(paths: Json) -> None:
    problem = {"description": "A problem document.", "content": {PROBLEM_JSON: {"schema": _ref("Problem")}}}
    for operation in (operation for path in paths.values() for operation in path.values()):
        operation["responses"].pop("400", None)
        operation["responses"] |= {"4XX": problem, "5XX": problem}
        for content in operation.get("requestBody", {}).get("content", {}).values():
            if {"type": "null"} in content["schema"].get("anyOf", []):
                operation["requestBody"]["required"] = False

    # These handlers read their body, or choose their kind of reply, by themselves.
    state = {"required": True, "content": {"application/json": {"schema": _ref("StorageState")}}}
    paths["/v1/profiles/{profile}/storage_state"]["put"]["requestBody"] = state
    events = paths[f"{_SESSION}/events"]["get"]["responses"]["200"]
    events["content"]["text/event-stream"] = {"schema": {"type": "string"}}
    changed = paths["/v1/billing/plan"]["post"]["responses"]
    changed["202"] = changed["200"] | {"description": "The plan changes once the payment is confirmed."}
    for path in ("recording", "recording/video"):
        paths[f"{_SESSION}/{path}"]["get"]["responses"]["302"] = _REDIRECT
