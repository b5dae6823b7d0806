"""From a session's recorded actions to steps, and from the values that were typed to parameters."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus, urlsplit

from cellwright_core.domains.routines.templates import PLACEHOLDER, literal, names_in, params_of, rewrite_step
from cellwright_protocol.states import MARK
from cellwright_wire.actions import ACTION_MODELS
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.routines import PARAM_NAME, Description, FramePlace, RoutineStep

Recorded = Mapping[str, Any]

_SECRET_NAME = re.compile(r"pass(word|wd|code|phrase)|secret|token|api_?key|(\b|_)(pass|pwd|t?otp|pin|cv[cv])(\b|_)")
_PLACE = ("ref", "selector", "x", "y")
_FIELD_ROLES = ("textbox", "searchbox", "combobox", "spinbutton")
# A shorter value, such as a quantity, turns up in other text by chance.
_MIN_PART_CHARS = 3


def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name.lower()) is not None


def steps_from(
    actions: list[Recorded], typed: Mapping[str, str], sensitive: Collection[str]
) -> tuple[list[RoutineStep], set[str]]:
    """The steps, and the parameters that stand for what the recording left out as secret."""
    steps: list[RoutineStep] = []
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
            if blanks[-1:] == [len(steps) - 1] and steps[-1].target == step.target:
                continue
            blanks.append(len(steps))
        if recorded.get("repeats_password"):
            repeats.append(len(steps))
        steps.append(step)
    # A password may be the same as the user's name, and it is the name that the recording shows.
    plain = {value for name, value in typed.items() if not looks_secret(name) and name not in sensitive}
    twins = {name for name, value in typed.items() if value in plain and (looks_secret(name) or name in sensitive)}
    steps = with_params(steps, {name: value for name, value in typed.items() if not blanks or name not in twins})
    unseen = [name for name in typed if name not in params_of(steps)]
    secrets = _fill_blanks([steps[index] for index in blanks], typed, unseen, sensitive)
    for index in repeats:  # Such as a URL that holds the password that was typed last.
        name = next((names_in(str(steps[at].action["text"]))[0] for at in reversed(blanks) if at < index), "password")
        steps[index] = rewrite_step(steps[index], partial(_with_password, steps[index], name))
        secrets.add(name)
    for kind, base in (("evaluate", "result"), ("upload", "file")):
        for number, step in enumerate((step for step in steps if step.action["type"] == kind), 1):
            name = base if number == 1 else f"{base}_{number}"
            if kind == "evaluate":
                step.output = name
            elif not params_of([step.model_copy(update={"target": None})]):  # A file's id ends with its session.
                step.action["files"] = [f"{{{{{name}}}}}"]
    return steps, secrets


def with_params(steps: list[RoutineStep], typed: Mapping[str, str]) -> list[RoutineStep]:
    """Puts each parameter where its value stands, whole or as whole words."""
    owners: dict[str, str] = {}
    for name, value in typed.items():
        if value.strip() and owners.setdefault(value.strip(), name) != name:
            raise INVALID_REQUEST(f"params: {owners[value.strip()]} and {name} have the same value. Keep one of them.")
    if not owners:
        return steps
    spellings = {
        spelling: name for value, name in owners.items() for spelling in (value, quote(value, ""), quote_plus(value))
    }
    folded = {spelling.lower(): name for spelling, name in spellings.items()}
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    pattern = re.compile(rf"{PLACEHOLDER.pattern}|(?<!\w)(?P<value>{choices})(?!\w)", re.IGNORECASE)

    def rewrite(step: RoutineStep, field: str, text: str) -> str:
        on_page = field in ("name", "row", "heading", "form")
        label = step.target.name if step.target and step.target.role in _FIELD_ROLES else ""
        if field in ("key", "modifiers", "tab"):
            return text

        def replace(match: re.Match[str]) -> str:
            value = match["value"] or ""
            name = spellings.get(value) or (on_page and folded.get(value.lower()))
            whole = not on_page and value == text.strip()
            in_label = on_page and value.lower() in label.lower()
            if not name or in_label or not (whole or _stands_alone(field, match)):
                return match[0]
            # A browser may spell the value otherwise than we would.
            return "*" if field == "url" and step.action.get("type") == "wait" else f"{{{{{name}}}}}"

        return pattern.sub(replace, text)

    return [rewrite_step(step, partial(rewrite, step)) for step in steps]


def _with_password(step: RoutineStep, name: str, field: str, text: str) -> str:
    return text.replace(MARK, "*" if field == "url" and step.action.get("type") == "wait" else f"{{{{{name}}}}}")


def _stands_alone(field: str, match: re.Match[str]) -> bool:
    """Whether a value inside a longer text is that value, rather than a part of a host's name or of some code."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if field in ("selector", "expression"):
        return before[-1:] in ("'", '"', "`") and after[:1] == before[-1:]
    long_enough = len(match[0]) >= _MIN_PART_CHARS
    if field == "url":
        is_part = before.endswith("=") or (before.endswith("/") and not before.endswith("//"))
        return long_enough and (is_part or "://" in match[0]) and after[:1] in ("", "/", "?", "&", "#", "*")
    return long_enough


def _step(recorded: Recorded) -> RoutineStep:
    action, step = dict(recorded["action"]), RoutineStep(action={})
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
        step.target = described
        action = {name: value for name, value in action.items() if name not in _PLACE}
    step.action = action
    return step


def _description(seen: Recorded | None, place: Recorded) -> Description | None:
    """None where the action had no target, or where its selector or point says more, as on a canvas."""
    if not seen or not any(name in place for name in _PLACE):
        return None
    by_position = "x" in place and (seen["tag"] == "canvas" or seen["role"] in ("slider", "img"))
    if "ref" not in place and (by_position or not seen["name"]):
        return None
    frames = [
        # A frame's query often holds a token, and seldom stays the same.
        FramePlace(url=urlsplit(frame["url"])._replace(query="", fragment="").geturl()[:2000], name=frame["name"][:200])
        for frame in seen["frames"]
    ]
    return Description(**{name: seen[name] for name in ("role", "name", "tag", "sensitive", "context")}, frames=frames)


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
