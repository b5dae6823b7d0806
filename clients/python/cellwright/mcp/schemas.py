"""Tool schemas, derived from the wire models and kept small: a model pays for every character, on every turn."""

from typing import Any, get_args

from pydantic import BaseModel

from cellwright_wire.actions import ACTION_MODELS, Target

Schema = dict[str, Any]

_KEPT = ("type", "enum", "description")
_OPEN = {"additionalProperties": True}
"""Some frameworks close an object that does not say this, which leaves one with no listed fields always empty."""
_TARGET = list(Target.model_fields)


def compact_schema(model: type[BaseModel]) -> Schema:
    """With no titles, bounds, defaults or references. The server still checks all of them."""
    full = model.model_json_schema()

    def compact(schema: Schema) -> Schema:
        if "discriminator" in schema:
            return _action_schema()
        if "anyOf" in schema:
            chosen = compact(next(option for option in schema["anyOf"] if option.get("type") != "null"))
            return chosen | {name: schema[name] for name in ("description",) if name in schema}
        if "$ref" in schema:
            return compact(_defined(full, schema) | {"description": None})
        small = {name: schema[name] for name in _KEPT if schema.get(name)}
        if "items" in schema:
            small["items"] = compact(schema["items"])
        if "properties" in schema:
            small["properties"] = {name: compact(field) for name, field in schema["properties"].items()}
        elif small.get("type") == "object":
            small |= _OPEN
        return small | {name: schema[name] for name in ("required",) if name in schema}

    return compact(full | {"description": None})


def strict_schema(model: type[BaseModel]) -> Schema:
    """For OpenAI's strict mode, in which every object is closed and has all of its fields, with null in unused ones.

    Each action is an object of its own here, or a model would write the nulls of all the others each time.
    """
    full = model.model_json_schema()
    shared: Schema = {}

    def strict(schema: Schema) -> Schema:
        note = {name: schema[name] for name in ("description",) if schema.get(name)}
        if "discriminator" in schema:
            return {"anyOf": [strict(_defined(full, option)) for option in schema["oneOf"]]}
        if "anyOf" in schema:
            options = [strict(option) for option in schema["anyOf"] if option.get("type") != "null"]
            return ({"anyOf": options} if len(options) > 1 else options[0]) | note
        if "$ref" in schema:
            shared[schema["$ref"].rpartition("/")[2]] = strict(_defined(full, schema))
            return {"$ref": schema["$ref"]}
        if "const" in schema:
            return {"type": schema["type"], "enum": [schema["const"]]}
        if "properties" in schema:
            fields = {
                name: strict(field) if name in ("type", *schema.get("required", ())) else _or_null(strict(field))
                for name, field in sorted(schema["properties"].items(), key=lambda item: item[0] != "type")
            }
            closed = {"properties": fields, "required": list(fields), "additionalProperties": False}
            return {"type": "object", **note, **closed}
        if schema["type"] == "object":
            return {"type": "string", "description": f"A JSON object. {schema.get('description', '')}".strip()}
        small = {name: schema[name] for name in _KEPT if schema.get(name)}
        return small | {name: strict(schema[name]) for name in ("items",) if name in schema}

    return strict(full | {"description": None}) | ({"$defs": shared} if shared else {})


def _defined(full: Schema, reference: Schema) -> Schema:
    schema: Schema = full["$defs"][reference["$ref"].rpartition("/")[2]]
    return schema


def _or_null(schema: Schema) -> Schema:
    if "anyOf" in schema:
        return schema | {"anyOf": [*schema["anyOf"], {"type": "null"}]}
    if "$ref" in schema or "enum" in schema:
        return {"anyOf": [schema, {"type": "null"}]}
    return schema | {"type": [schema["type"], "null"]}


def _action_schema() -> Schema:
    """One flat object for all actions, since several clients cannot show a model a union."""
    properties: Schema = {}
    kinds: list[str] = []
    signatures = []
    for action in dict.fromkeys(ACTION_MODELS.values()):
        names = get_args(action.model_fields["type"].annotation)
        schema = compact_schema(action)
        fields = {name: field for name, field in schema["properties"].items() if name != "type"}
        for name, field in fields.items():
            outline = {k: v for k, v in field.items() if k in ("type", "enum", "items")}
            properties[name] = outline | (_OPEN if field.get("type") == "object" else {})
        targeted = issubclass(action, Target)
        own = [name for name in fields if not (targeted and name in _TARGET)]
        shown = [name if name in schema.get("required", ()) else f"{name}?" for name in own]
        target: list[str] = ["TARGET?" if action.optional else "TARGET"] if issubclass(action, Target) else []
        kinds += names
        signatures.append(f"{'|'.join(names)}({','.join([*target, *shown])})")
    description = (
        f"{' '.join(signatures)}. TARGET, from and to hold ref, or selector (CSS), or x and y, "
        "or target{role,name,context?}, which is exact and waited for. context is a row's cell, a form or a heading."
    )
    return {
        "type": "object",
        "description": description,
        "properties": {"type": {"type": "string", "enum": kinds}, **properties},
        "required": ["type"],
    }
