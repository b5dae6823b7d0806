"""The reference for the REST API, from the app's OpenAPI document. No service needs to be running."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from litestar.routes import HTTPRoute

from cellwright_api.app import create_app
from cellwright_api.web.settings import ApiSettings
from manual.markdown import page, prose, table

Json = dict[str, Any]

_BOUNDS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "over {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "maxProperties": "up to {} names",
}


def reference() -> str:
    app = create_app(ApiSettings.model_construct())
    document = app.openapi_schema.to_schema()
    scopes = {
        f"{method} {route.path_format}": handler.opt.get("scope")
        for route in app.routes
        if isinstance(route, HTTPRoute)
        for handler in route.route_handlers
        for method in handler.http_methods
    }
    by_tag: dict[str, list[str]] = defaultdict(list)
    for path, operations in sorted(document["paths"].items()):
        for method, operation in operations.items():
            title = f"{method.upper()} {path}"
            by_tag[operation["tags"][0]] += _operation(title, operation, scopes.get(title))
    blocks = [block for tag in sorted(by_tag) for block in (f"## {tag.capitalize()}", *by_tag[tag])]
    blocks.append("## Models")
    for name, schema in sorted(document["components"]["schemas"].items()):
        blocks += [f"### `{name}` {{#model-{name}}}", prose(schema.get("description")), _model(schema)]
    return page(blocks)


def _operation(title: str, operation: Json, scope: str | None) -> Iterator[str]:
    yield f"### `{title}`"
    yield prose(operation.get("description"))
    if scope:
        yield f"**Scope:** `{scope}`"
    yield table(
        ["Parameter", "In", "Type", "Default", "Meaning"],
        (
            [f"`{each['name']}`", each["in"], *_field(each["schema"], required=each.get("required", False))]
            for each in operation.get("parameters", ())
        ),
    )
    if body := operation.get("requestBody"):
        yield f"**Body:** {_content(body)}"
    for status, reply in operation["responses"].items():
        if not str(status).endswith("XX"):  # Every route has the same problem document for these.
            yield f"**Reply {status}:** {_content(reply)}"


def _content(message: Json) -> str:
    forms = [
        _type(form.get("schema", {})) if media_type == "application/json" else f"`{media_type}`"
        for media_type, form in message.get("content", {}).items()
    ]
    return " or ".join(forms) or "no body"


def _model(schema: Json) -> str:
    rows = [
        [f"`{name}`", *_field(field, required=name in schema.get("required", ()))]
        for name, field in schema.get("properties", {}).items()
    ]
    return table(["Field", "Type", "Default", "Meaning"], rows) or _type(schema)


def _field(schema: Json, *, required: bool) -> list[str]:
    default = "required" if required else f"`{json.dumps(schema['default'])}`" if "default" in schema else ""
    return [_type(schema), default, prose(schema.get("description"))]


def _type(schema: Json) -> str:
    bounds = [form.format(f"{schema[key]:,.12g}") for key, form in _BOUNDS.items() if key in schema]
    return _bare_type(schema) + (f" ({', '.join(bounds)})" if bounds else "")


def _bare_type(schema: Json) -> str:
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return f"[`{name}`](#model-{name})"
    if "const" in schema or "enum" in schema:
        return ", ".join(f"`{json.dumps(value)}`" for value in schema.get("enum") or [schema["const"]])
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        return " or ".join(map(_type, options))
    if isinstance(items := schema.get("items"), dict):
        return f"list of {_type(items)}"
    if isinstance(values := schema.get("additionalProperties"), dict) and values:
        return f"map of names to {_type(values)}"
    kind = schema.get("format") or schema.get("type", "any JSON")
    return kind if isinstance(kind, str) else " or ".join(kind)
