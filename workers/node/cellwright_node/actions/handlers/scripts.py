"""The `evaluate` action, which runs in the page's own world."""

import re
from contextlib import suppress

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.cdp.connection import CdpError, Params, parse_json
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.logs import show
from cellwright_wire.actions import MAX_VALUE_CHARS, Evaluate
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.results import SCRIPT_ERROR, TIMEOUT

_GROUP = {"objectGroup": "cellwright-evaluate"}
_MAX_NESTING = 100
# The console's mode allows these. It hands back a promise unawaited, and a page that moves on takes that with it.
_NEEDS_CONSOLE = re.compile(r"\b(await|let|const|class)\b")
_AS_JSON = f"""async function () {{
  let value = await this;
  if (typeof value === "function") value = await value();
  const depths = new WeakMap();
  const json = JSON.stringify(value, function (_, item) {{
    if (typeof item === "bigint" || item instanceof Error || item instanceof RegExp) return String(item);
    if (item instanceof Node) return item.outerHTML ?? item.textContent;
    if (item instanceof Set || item instanceof NodeList || item instanceof HTMLCollection) item = [...item];
    else if (item instanceof Map) item = Object.fromEntries(item);
    if (item && typeof item === "object") depths.set(item, (depths.get(this) ?? 0) + 1);
    if (depths.get(item) > {_MAX_NESTING}) throw new RangeError("The result is nested over {_MAX_NESTING} deep");
    return item;
  }});
  return (json ?? "null").slice(0, {MAX_VALUE_CHARS + 1});
}}"""


@handles(Evaluate)
async def evaluate(context: ActionContext, action: Evaluate) -> JsonValue:
    """As in the browser's console, with `await`. A function is called, and a promise is waited for."""
    session, source = context.tab.session, action.expression.strip()
    if source.startswith(("function", "async function", "{")) and source.endswith("}") and _is_one_value(source):
        source = f"({source})"
    await context.arm()
    context.sent = True
    as_console = _NEEDS_CONSOLE.search(source) is not None
    params = {"expression": source, "replMode": as_console, "userGesture": True, "awaitPromise": True}
    try:
        timeout = {"timeout": max(1, (context.deadline - now()) * 1000)}
        result = _checked(await session.send("Runtime.evaluate", params | timeout | _GROUP))
        if "objectId" in result and result["type"] != "symbol":
            call = {"objectId": result["objectId"], "functionDeclaration": _AS_JSON, "awaitPromise": True}
            text = _checked(await session.send("Runtime.callFunctionOn", call | {"userGesture": True}))["value"]
            value: JsonValue = parse_json(_bounded(text).encode())
            return value
    except CdpError as error:
        if "terminated" in error.message:
            raise TIMEOUT("The script did not finish within timeout_ms, and was stopped.") from None
        if "context" in error.message or "navigated" in error.message:
            raise SCRIPT_ERROR("The script ran, but the page moved on before its result could be read.") from None
        raise SCRIPT_ERROR(f"The script gave no result: {error.message}.") from None
    finally:
        with suppress(CdpError):
            await session.post("Runtime.releaseObjectGroup", _GROUP)
    if result["type"] == "bigint":
        return str(result["unserializableValue"]).removesuffix("n")
    if result["type"] == "string":
        return _bounded(result["value"])
    return 0 if result.get("unserializableValue") == "-0" else result.get("value")


def _is_one_value(source: str) -> bool:
    """Whether its first brace closes only at its end, as in `{a: 1}`, which would otherwise be read as a block."""
    depth = 0
    for n, sign in enumerate(source):
        depth += (sign == "{") - (sign == "}")
        if sign == "}" and depth == 0:
            return n == len(source) - 1 and (source[0] != "{" or ";" not in source)
    return False


def _bounded(text: str) -> str:
    if len(text) > MAX_VALUE_CHARS:
        raise TOO_LARGE(f"A script's result may have {MAX_VALUE_CHARS:,} characters. Return less of it at a time.")
    return text


def _checked(reply: Params) -> Params:
    if details := reply.get("exceptionDetails"):
        raise SCRIPT_ERROR((show(details["exception"]) if "exception" in details else details["text"])[:2000])
    result: Params = reply["result"]
    return result
