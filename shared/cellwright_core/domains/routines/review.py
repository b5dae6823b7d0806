"""Reads steps as they are saved. What can only fail is refused, and what may go wrong is warned of."""

import re
from collections.abc import Iterable, Mapping
from urllib.parse import urlsplit

from pydantic import ValidationError
from sqlalchemy import Connection

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.profiles.repository import find_profile
from cellwright_core.domains.routines.checks import SUBMITS
from cellwright_core.domains.routines.templates import action_for, item_values, names_in, params_of, searches_for
from cellwright_core.domains.vault.repository import get_credential
from cellwright_wire.credentials import RAN_SCRIPTS, USED_VAULT
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError, NotFoundError
from cellwright_wire.policy import Policy, covers
from cellwright_wire.problems import invalid_request
from cellwright_wire.routines import RunDefaults, Value
from cellwright_wire.sessions import SessionOptions
from cellwright_wire.steps import MAX_STEPS, RoutineStep, every_step

_BY_POSITION = re.compile(r":(first|last|nth|only)-")
_MAX_DEPTH = 5


def check_steps(steps: list[RoutineStep], given: Mapping[str, Value] | None = None) -> None:
    """That each step makes a valid action: with these values, or else with some."""
    numbers = {id(step): number for number, step in enumerate(every_step(steps), 1)}
    if len([*every_step(steps)]) > MAX_STEPS:
        raise INVALID_REQUEST(f"steps: at most {MAX_STEPS}, with those in blocks")
    outputs: dict[str, RoutineStep] = {}

    def walk(block: list[RoutineStep], scopes: list[dict[str, str]], depth: int, *, in_loop: bool) -> None:
        for step in block:
            try:
                _check_shape(step, outputs, depth, in_loop=in_loop)
                for values in scopes if step.kind not in ("for_each", "if", "assert") else ():
                    known = dict.fromkeys(params_of([step]), "1") | values
                    action_for(step, known, ["e1"] * len(searches_for(step, known)))
            except ValidationError as error:
                raise _refusal(numbers[id(step)], invalid_request(error).detail) from None
            except ValueError as error:
                raise _refusal(numbers[id(step)], str(error)) from None
            if step.kind != "for_each":
                walk(step.steps, scopes, depth + 1, in_loop=in_loop)
                continue
            items = (given or {}).get(step.loop.items)
            inner = [scopes[0] | item_values(step, item) for item in items] if isinstance(items, list) else scopes
            walk(step.steps, inner, depth + 1, in_loop=True)

    walk(steps, [{name: value for name, value in (given or {}).items() if isinstance(value, str)}], 0, in_loop=False)


def _check_shape(step: RoutineStep, outputs: dict[str, RoutineStep], depth: int, *, in_loop: bool) -> None:
    places = (step.action, step.action.get("from"), step.action.get("to"), step.action.get("next"))
    if any(isinstance(place, dict) and place.get("ref") for place in places):
        raise ValueError("a ref lasts for one page. Give a target's role and name instead.")
    if bool(step.steps) != (step.kind in ("if", "for_each")):
        raise ValueError("an if and a for_each need steps, and no other step takes them")
    if step.kind == "extract" and step.action.get("cursor"):
        raise ValueError("a cursor lasts for one session. Raise max_rows or timeout_ms instead.")
    if depth > _MAX_DEPTH:
        raise ValueError(f"blocks go at most {_MAX_DEPTH} deep")
    if step.kind in ("if", "assert"):
        if not step.conditions:
            raise ValueError("say what must hold: a target, text, text_gone, url or checks")
        if any(check.kind in ("load", "download", "no_error") for check in step.conditions):
            raise ValueError("load, download and no_error are checks of an action. Put them on the step that acts.")
    if step.kind == "for_each":
        if in_loop:
            raise ValueError("a for_each cannot be inside another")
        if step.checks or step.target:
            raise ValueError("a for_each takes no target and no checks. Put an assert after it.")
        if (source := outputs.get(step.loop.items)) and source.kind == "extract" and not _gives_rows(source):
            raise ValueError(f"{step.loop.items} is a text. A for_each needs an extract with rows, or a list.")
    if step.output:
        if step.kind in ("if", "assert", "for_each"):
            raise ValueError(f"{step.kind} gives no value for its output. Use extract.")
        outputs[step.output] = step


def _gives_rows(step: RoutineStep) -> bool:
    return bool(step.destination) or any(step.action.get(name) for name in ("rows", "fields", "next"))


def check_setting(
    conn: Connection, caller: Caller, steps: list[RoutineStep], session: RunDefaults | SessionOptions
) -> None:
    """That the vault, the profile and the policy allow these steps."""
    flat = list(enumerate(every_step(steps), 1))
    script = next((number for number, step in flat if step.kind == "evaluate"), None)
    restrictions: list[str] = []
    if session.profile:
        if (profile := find_profile(conn, caller.workspace_id, session.profile.name)) is None:
            raise INVALID_REQUEST(
                f"session.profile: there is no profile {session.profile.name!r}. List the profiles, or create it first."
            )
        restrictions = profile.restrictions
    if script and USED_VAULT in restrictions:
        raise _refusal(script, "its profile has had a vault fill, which forbids scripts. Read the value with extract.")
    for number, step in flat:
        if step.kind == "fill_credential":
            try:
                credential = get_credential(conn, caller, str(step.action["credential"]))
            except NotFoundError as error:
                raise _refusal(number, error.detail) from None
            if str(step.action["field"]).lower() not in credential.fields:
                raise _refusal(number, f"{credential.name} has only the fields {', '.join(credential.fields)}")
            if script and not credential.allow_scripts:
                raise _refusal(script, f"step {number} fills from the vault, which forbids scripts. Use extract.")
            if RAN_SCRIPTS in restrictions and not credential.allow_scripts:
                raise _refusal(number, "its profile has run scripts, which could read a value from the vault")
        if step.kind in ("navigate", "new_tab") and _is_blocked(str(step.action.get("url", "")), session.policy):
            raise _refusal(number, "the policy does not allow that site")


def warnings_of(steps: list[RoutineStep]) -> list[str]:
    flat = list(enumerate(every_step(steps), 1))
    warnings = [f"Step {number} {warning}" for number, step in flat for warning in _doubts(step)]
    last = next(((number, step) for number, step in reversed(flat) if step.kind in SUBMITS), None)
    if last and not any(map(_proves, (step for _, step in flat[last[0] - 1 :]))):
        warnings.append(f"Nothing shows that step {last[0]} has worked. Add a check to it, or an assert after it.")
    return warnings


def _doubts(step: RoutineStep) -> Iterable[str]:
    for target in filter(None, (step.target, step.destination)):
        if target.evidence and target.evidence.twins:
            yield (
                f"cannot be told from {target.evidence.twins} more like it: they have the same name, attributes and "
                "surroundings. Runs will stop there. Give it a selector in place of its target."
            )
    if _BY_POSITION.search(str(step.action.get("selector", ""))) or step.action.get("x") is not None:
        yield "finds its target by position alone, so it takes whatever comes to be there."


def _proves(step: RoutineStep) -> bool:
    shows = any(check.kind != "no_error" and (check.kind != "page" or check.url) for check in step.checks)
    return shows or step.kind in ("assert", "extract") or (step.kind == "wait" and "ms" not in step.action)


def _is_blocked(url: str, policy: Policy) -> bool:
    try:
        host = urlsplit(url).hostname
    except ValueError:
        return False
    if not host or not host.isascii() or names_in(host):
        return False
    allowed = policy.allow_domains is None or covers(policy.allow_domains, host)
    return not allowed or covers(policy.block_domains, host)


def _refusal(number: int, why: str) -> CellwrightError:
    return INVALID_REQUEST(f"step {number}: {why}")
