"""Puts recorded steps into blocks: a sign-in that a profile may spare, a loop over a parameter, and a repair."""

from collections.abc import Sequence

from cellwright_core.domains.routines.checks import OPENS, SUBMITS
from cellwright_core.domains.routines.templates import params_of
from cellwright_wire.credentials import Credential
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.steps import RoutineStep, StepCheck, every_step


def is_secret(step: RoutineStep) -> bool:
    return step.kind in ("fill", "type", "fill_credential") and bool(step.target and step.target.sensitive)


def sign_in_of(steps: list[RoutineStep]) -> range | None:
    """The steps that fill and send a form with one password, if that is the first thing that they do."""
    start = next((at for at, step in enumerate(steps) if step.kind not in (*OPENS, "wait")), len(steps))
    end = next((at for at in range(start, len(steps)) if _sends(steps[at])), None)
    if end is None or not steps[start].target or sum(map(is_secret, steps[start:end])) != 1:
        return None
    return range(start, end + 1) if sum(step.kind.startswith("fill") for step in steps[start:end]) <= 2 else None


def with_optional_sign_in(steps: list[RoutineStep], form: range) -> list[RoutineStep]:
    """A profile keeps the login, so the next run may find no form. It must then be where the form would have led."""
    inner = steps[form.start : form.stop]
    block = RoutineStep(action={"type": "if"}, target=next(filter(is_secret, inner)).target, steps=inner)
    arrival = [check for check in inner[-1].checks if check.kind == "page"] or [StepCheck(kind="page", status=200)]
    proof = [RoutineStep(action={"type": "assert"}, checks=arrival)] * (form.stop == len(steps))
    return [*steps[: form.start], block, *proof, *steps[form.stop :]]


def with_credential(steps: list[RoutineStep], credential: Credential) -> None:
    """The first secret becomes its password, the field before that its user, and a later code its one-time code."""
    secrets = [at for at, step in enumerate(steps) if is_secret(step) and step.kind != "fill_credential"]
    if not secrets:
        raise INVALID_REQUEST("credential: no password was typed in that session")
    fields = {secrets[0]: "password"} | ({secrets[1]: "totp"} if secrets[1:] and "totp" in credential.fields else {})
    user = next((at for at in reversed(range(secrets[0])) if steps[at].kind in ("fill", "type")), None)
    name = next((name for name in ("username", "email") if name in credential.fields), None)
    if name and user is not None and secrets[0] - user <= 3 and not params_of(steps[user : user + 1]):
        fields[user] = name
    for at, field in fields.items():
        if steps[at].target:
            steps[at].action = {"type": "fill_credential", "credential": credential.name, "field": field}


def with_loop(steps: list[RoutineStep], name: str, pages: Sequence[RoutineStep | None]) -> list[RoutineStep]:
    """Repeats all from the page on which the parameter is first used. `pages` has a way back to each step's page."""
    start = next((at for at, step in enumerate(steps) if name in params_of([step])), None)
    if start is None:
        raise INVALID_REQUEST(f"for_each: no step has the parameter {name}. Give its value in params.")
    while start and steps[start].kind not in OPENS and not _leaves_page(steps[start - 1]):
        start -= 1
    if start and steps[start].kind not in OPENS and steps[start - 1].kind == "navigate":
        start -= 1
    way_back = pages[start] if steps[start].kind not in OPENS else None
    body = [*([way_back] if way_back else []), *steps[start:]]
    return [*steps[:start], RoutineStep(action={"type": "for_each", "items": name, "as": name}, steps=body)]


def repaired(steps: list[RoutineStep], index: int, new: list[RoutineStep], *, keep_rest: bool) -> list[RoutineStep]:
    """`new` takes the place of step `index`, and unless `keep_rest`, of those after it in the same block."""
    for at, step in enumerate(steps):
        if index == 0:
            return [*steps[:at], *new, *(steps[at + 1 :] if keep_rest else [])]
        size = len([*every_step([step])])
        if index < size:
            inner = repaired(step.steps, index - 1, new, keep_rest=keep_rest)
            return [*steps[:at], step.model_copy(update={"steps": inner}), *steps[at + 1 :]]
        index -= size
    return [*steps, *new]


def _sends(step: RoutineStep) -> bool:
    return step.kind in SUBMITS and (step.kind == "press" or not step.target or step.target.role != "textbox")


def _leaves_page(step: RoutineStep) -> bool:
    return step.kind in (*OPENS, "if") or any(check.url or check.kind == "load" for check in step.checks)
