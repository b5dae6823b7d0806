"""Tool schemas, derived from the wire models and kept small: a model pays for every character, on every turn."""

from typing import Any, get_args

from pydantic import BaseModel

from cellwright_wire.actions import ACTION_MODELS, Target

Schema = dict[str, Any]

_KEPT = ("type", "enum", "description")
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
            return compact(full["$defs"][schema["$ref"].rpartition("/")[2]] | {"description": None})
        small = {name: schema[name] for name in _KEPT if schema.get(name)}
        if "items" in schema:
            small["items"] = compact(schema["items"])
        if "properties" in schema:
            small["properties"] = {name: compact(field) for name, field in schema["properties"].items()}
        return small | {name: schema[name] for name in ("required",) if name in schema}

    return compact(full | {"description": None})


def _action_schema() -> Schema:
    """One flat object for all actions, since several clients cannot show a model a union."""
    properties: Schema = {}
    kinds: list[str] = []
    signatures = []
    for action in dict.fromkeys(ACTION_MODELS.values()):
        names = get_args(action.model_fields["type"].annotation)
        schema = compact_schema(action)
        fields = {name: field for name, field in schema["properties"].items() if name != "type"}
        properties |= {
            name: {k: v for k, v in field.items() if k in ("type", "enum", "items")} for name, field in fields.items()
        }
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
