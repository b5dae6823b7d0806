"""From a session's recorded actions to steps, and from the values that were typed to parameters."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from urllib.parse import urlsplit

from cellwright_core.domains.routines.blocks import is_secret
from cellwright_core.domains.routines.checks import OPENS, Recorded, checks_from, outcome_of
from cellwright_core.domains.routines.parameters import FIELD_ROLES, looks_secret, with_params
from cellwright_core.domains.routines.templates import literal, names_in, params_of, rewrite_step
from cellwright_protocol.states import MARK
from cellwright_wire.actions import ACTION_MODELS, ExtractData
from cellwright_wire.steps import PARAM_NAME, Description, FramePlace, RoutineStep, StepCheck

_PLACE = ("ref", "selector", "x", "y", "target")


def without_asides(actions: list[Recorded], earlier: Recorded | None) -> list[Recorded]:
    """A person clicks into a field before they type, and presses Record on the page that they are already at."""
    kept: list[Recorded] = []
    for recorded, following in zip(actions, [*actions[1:], None], strict=False):
        before = kept[-1] if kept else earlier
        stays = recorded.get("opening") and before and before["url"] == recorded["url"]
        focuses = (
            recorded.get("taught")
            and following
            and (recorded["action"]["type"], following["action"]["type"]) == ("click", "fill")
            and _which_field(recorded) == _which_field(following)
        )
        if recorded["action"].get("cursor"):  # It went on with the last extract, which a run reads whole.
            at = max((at for at, each in enumerate(kept) if each["action"]["type"] == "extract"), default=None)
            if at is not None:
                kept[at] = {**kept[at], "action": {k: v for k, v in kept[at]["action"].items() if k != "max_rows"}}
                continue
        kept += [] if stays or focuses else [recorded]
    return kept


def _which_field(recorded: Recorded) -> list[object]:
    target = recorded["target"]
    return [target["role"], target["name"], target["evidence"]["id"], target["evidence"]["name"]]


def steps_from(
    actions: list[Recorded],
    typed: Mapping[str, str],
    sensitive: Collection[str],
    earlier: Recorded | None = None,
    in_use: Collection[str] = (),
) -> tuple[list[RoutineStep], set[str]]:
    """The steps, and the parameters that stand for what the recording left out as secret.

    For a repair, `in_use` names the parameters of the routine's other steps. A page may repeat their values.
    """
    steps: list[RoutineStep] = []
    sources: list[Recorded] = []
    blanks: list[int] = []
    repeats: list[int] = []
    tab = actions[0].get("tab")
    for recorded in actions:
        step = rewrite_step(_step(recorded), lambda _field, text: literal(text))
        if recorded.get("tab") != tab and not ACTION_MODELS[str(step.action["type"])].chooses_tab:
            step.tab = recorded.get("tab")
        tab = recorded.get("tab")
        if recorded.get("redacted"):
            # However a password was keyed in and corrected, it is one value.
            if blanks[-1:] == [len(steps) - 1] and _same_field(steps[-1].target, step.target):
                continue
            blanks.append(len(steps))
        if recorded.get("repeats_password"):
            repeats.append(len(steps))
        steps.append(step)
        sources.append(recorded)
    # A password may be the same as the user's name, and it is the name that the recording shows.
    plain = {value for name, value in typed.items() if not looks_secret(name) and name not in sensitive}
    twins = {name for name, value in typed.items() if value in plain and (looks_secret(name) or name in sensitive)}
    steps = with_params(steps, {name: value for name, value in typed.items() if not blanks or name not in twins})
    unseen = [name for name in typed if name not in (*params_of(steps), *in_use)]
    secrets = _fill_blanks([steps[index] for index in blanks], typed, unseen, sensitive)
    for index in repeats:  # Such as a URL that holds the password that was typed last.
        name = next((names_in(str(steps[at].action["text"]))[0] for at in reversed(blanks) if at < index), "password")
        steps[index] = rewrite_step(steps[index], partial(_with_password, steps[index], name))
        secrets.add(name)
    used = [*params_of(steps), *in_use]
    _add_checks(steps, sources, earlier, {name: value for name, value in typed.items() if name in used})
    for kinds, base in ((("evaluate", "extract"), "result"), (("upload",), "file")):
        for number, step in enumerate((step for step in steps if step.kind in kinds), 1):
            name = base if number == 1 else f"{base}_{number}"
            if step.kind != "upload":
                step.output = name
            elif not params_of(
                [step.model_copy(update={"target": None, "checks": []})]
            ):  # A file's id ends with its session.
                step.action["files"] = [f"{{{{{name}}}}}"]
    return steps, secrets


def _add_checks(
    steps: list[RoutineStep], sources: list[Recorded], earlier: Recorded | None, typed: Mapping[str, str]
) -> None:
    read = [
        f"{each.get('value')} {each.get('target', {}).get('name')}"
        for each in sources
        if each["action"]["type"] in ("extract", "evaluate")
    ]
    for at, (step, recorded) in enumerate(zip(steps, sources, strict=True)):
        step.checks = checks_from(outcome_of(earlier), recorded, typed, read)
        step.picture_url, earlier = recorded.get("picture_url"), recorded
        if step.kind in OPENS and any(map(is_secret, steps[at + 1 : at + 4])):
            # A visitor who is still signed in is sent elsewhere.
            step.checks = [StepCheck(kind="page", status=check.status) for check in step.checks if check.status]
        elif step.kind in OPENS and any(later.target for later in steps[at + 1 : at + 2]):
            step.checks = [check for check in step.checks if check.kind != "heading"]  # Its target has its own.


def _same_field(one: Description | None, other: Description | None) -> bool:
    def identity(target: Description | None) -> object:
        return target and (target.role, target.name, target.context, target.evidence and target.evidence.name)

    return identity(one) == identity(other)


def _with_password(step: RoutineStep, name: str, field: str, text: str) -> str:
    return text.replace(MARK, "*" if field == "url" and step.action.get("type") == "wait" else f"{{{{{name}}}}}")


def _step(recorded: Recorded) -> RoutineStep:
    action, step = dict(recorded["action"]), RoutineStep(action={})
    if action["type"] == "extract":
        if action.get("max_rows") == ExtractData().max_rows:  # Only a limit that was asked for may cut a list short.
            del action["max_rows"]
        if "ref" in action.get("next", {}) and (control := _description(recorded.get("destination"), action["next"])):
            step.destination = control
            del action["next"]
    if action["type"] == "drag":
        for side, field in (("from", "target"), ("to", "destination")):
            if described := _description(recorded.get(field), action[side]):
                setattr(step, field, described)
                del action[side]
    elif recorded.get("redacted") and recorded.get("target"):
        step.target = _description(recorded["target"], action if "selector" in action else {"ref": ""})
        keyed = "type" if action["type"] != "fill" else "fill"
        action = {"type": keyed} | ({} if step.target else {"selector": action["selector"]})
    elif described := _description(recorded.get("target"), action):
        if action["type"] == "extract" and described.role not in FIELD_ROLES:
            if "selector" in action:  # Whoever wrote it knows best what marks the value.
                return step.model_copy(update={"action": action})
            _forget_text(described)
        step.target = described
        action = {name: value for name, value in action.items() if name not in _PLACE}
    step.action = action
    return step


def _forget_text(value: Description) -> None:
    """A value that is read changes, so it is found again by its label and its place."""
    if value.evidence:
        value.evidence.cells = [cell for cell in value.evidence.cells if cell not in value.name]
        value.evidence.twins = value.evidence.namesakes = 0
        value.context.row = " ".join(value.evidence.cells)[:300] if value.context.row else ""
        value.name = ""


def _description(seen: Recorded | None, place: Recorded) -> Description | None:
    """None where the action had no target, or where its selector or point says more, as on a canvas."""
    if not seen or not any(name in place for name in _PLACE):
        return None
    by_position = "x" in place and (seen["tag"] == "canvas" or seen["role"] == "slider")
    has_traits = seen["name"] or ("evidence" in seen and seen["tag"] not in ("body", "html", "canvas"))
    if not {"ref", "target"} & {*place} and (by_position or not has_traits):
        return None
    frames = [
        # A frame's query often holds a token, and seldom stays the same.
        FramePlace(url=urlsplit(frame["url"])._replace(query="", fragment="").geturl()[:2000], name=frame["name"][:200])
        for frame in seen["frames"]
    ]
    kept = {name: seen[name] for name in ("role", "name", "tag", "sensitive", "context", "evidence") if name in seen}
    return Description(**kept, frames=frames)


def _fill_blanks(
    blanks: list[RoutineStep], typed: Collection[str], unseen: list[str], sensitive: Collection[str]
) -> set[str]:
    """A secret field takes the parameter that its label names, or else the next whose value was never seen."""
    labels = [re.sub(r"\W+", "_", step.target.name.lower() if step.target else "").strip("_") for step in blanks]
    known = {*unseen, *sensitive, *filter(looks_secret, typed)}
    names: dict[str, str] = {}
    for label in labels:
        if fitting := [name for name in known if f"_{name.lower()}_" in f"_{label}_"]:
            names[label] = max(fitting, key=len)
    spare = (name for name in unseen if name not in names.values())
    for step, label in zip(blanks, labels, strict=True):
        if label not in names:
            names[label] = next(spare, label if re.fullmatch(PARAM_NAME, label) else "password")
        step.action["text"] = f"{{{{{names[label]}}}}}"
    return set(names.values())
