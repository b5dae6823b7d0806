"""Writes the types of `page/model/bridge.py` as TypeScript, so that `tsc` holds the in-page scripts to them."""

import dataclasses
import inspect
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

from pydantic.alias_generators import to_camel

from cellwright_node.page.model import bridge

TARGET = Path(bridge.__file__).parents[2] / "injected" / "model" / "bridge.d.ts"
PLAIN = {str: "string", int: "number", float: "number", bool: "boolean", NoneType: "null"}
PROTOCOLS = {
    bridge.DocumentScript: [],
    bridge.ElementScript: ["element: number"],
    bridge.StorageFunctions: [],
    bridge.ViewFunctions: [],
}


def typescript(kind: Any) -> str:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        return " | ".join(map(typescript, parts))
    if origin is Literal:
        return " | ".join(f'"{part}"' for part in parts)
    if origin is list:
        return f"({typescript(parts[0])})[]"
    if origin is tuple:
        return f"[{', '.join(map(typescript, parts))}]"
    return PLAIN.get(kind) or str(kind.__name__)


def record(kind: Any) -> list[str]:
    optional = getattr(kind, "__optional_keys__", ())
    return [f"{name}{'?' * (name in optional)}: {typescript(field)}" for name, field in get_type_hints(kind).items()]


def functions(protocol: type, first: list[str]) -> list[str]:
    members = []
    for name, function in vars(protocol).items():
        if inspect.iscoroutinefunction(function):
            hints = get_type_hints(function)
            returned = hints.pop("return")
            result = "void" if returned is NoneType else typescript(returned)
            arguments = ", ".join([*first, *(f"{to_camel(n)}: {typescript(kind)}" for n, kind in hints.items())])
            members.append(f"{to_camel(name)}: ({arguments}) => {result} | Promise<{result}>")
    return members


def main() -> None:
    lines = ["// Generated from page/model/bridge.py by scripts/write_bridge_types.py. Do not edit."]
    for name, kind in vars(bridge).items():
        if get_origin(kind) is Literal:
            lines.append(f"export type {name} = {typescript(kind)};")
        elif is_typeddict(kind) or dataclasses.is_dataclass(kind):
            lines.append(f"export interface {name} {{ {'; '.join(record(kind))} }}")
    for protocol, first in PROTOCOLS.items():
        lines += [f"export interface {protocol.__name__} {{", *(f"  {m};" for m in functions(protocol, first)), "}"]
    TARGET.write_text("\n".join([*lines, ""]))


if __name__ == "__main__":
    main()
