"""Turns an action that may not run yet into what a reviewer is shown, and back into an action."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

from cellwright_node.guards.holds import Held
from cellwright_node.guards.surroundings import read_excerpt, read_surroundings
from cellwright_node.guards.target_state import TargetState, element_at, place_of
from cellwright_node.page.engine import Engine
from cellwright_node.page.input.interaction import Interaction, shown_action
from cellwright_node.page.model.changes import now
from cellwright_wire.actions import Action, Type, details_of
from cellwright_wire.approvals import APPROVAL_VOID, Proposal
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import new_id

_PICTURE_S = 5


async def propose(
    engine: Engine,
    interaction: Interaction,
    action: Action,
    rest: Action | None,
    state: TargetState,
    reason: str,
    asker: tuple[str, int, bool],
) -> Held:
    """`rest` is what has yet to run of an action that was held midway. `asker` is a key's id, its timeout_ms,
    and whether the plane stores its replies.
    """
    tab, shown = interaction.tab, shown_action(action, interaction)
    proposal: dict[str, object] = {
        "summary": _summary(shown, state) + _hidden_keys(action, shown),
        "reason": reason,
        "action": shown,
        "target": state.target,
        "form": state.form,
        "url": tab.url,
        "title": tab.title,
    }
    if state.element:
        proposal["nearby"], proposal["amounts"] = await read_excerpt(
            state.element, lambda text: engine.tabs.passwords.text(tab.redactor.text(text))
        )
    refs = [target.ref for target in (rest or action).targets if target.ref]
    held = Held(
        id=new_id("apr"),
        key_id=asker[0],
        status="pending",
        proposal=Proposal.model_validate(tab.redactor.json(proposal)),
        action=rest or action,
        is_remainder=rest is not None,
        places={ref: await place_of(engine.refs.find(ref)) for ref in refs},
        tab=tab.id,
        fingerprint=await state.fingerprint(),
        surroundings=await read_surroundings(tab, state.element) if state.element else None,
        timeout_ms=asker[1],
        stores_reply=asker[2],
        created_at=datetime.now(UTC),
    )
    with suppress(CellwrightError):  # A page with a dialog open cannot be pictured.
        held.screenshot = await engine.read(engine.pictures.viewport, tab.id, by=now() + _PICTURE_S)
    return held


async def revive(engine: Engine, held: Held) -> Action:
    """The action with refs that are good now, which those from before a restart are not."""
    action = held.action.model_copy(deep=True)
    for target in action.targets:
        if target.ref:
            element = await element_at(engine.tabs.get(held.tab), held.places[target.ref])
            if element is None:
                raise APPROVAL_VOID("Its target is no longer on the page.")
            target.ref = engine.refs.name(element.document, element.id)
    return action


def _hidden_keys(action: Action, shown: dict[str, object]) -> str:
    """Text for a password field is not shown, but its keys may leave that field and press something."""
    if isinstance(action, Type) and not shown["text"] and (keys := re.findall(r"[\t\n\r]", action.text)):
        tabs = keys.count("\t")
        return f", with {tabs} Tab and {len(keys) - tabs} Enter among the keys"
    return ""


def _summary(shown: dict[str, object], state: TargetState) -> str:
    def quoted(value: object) -> str:
        return json.dumps(value[:120] if isinstance(value, str) else value, ensure_ascii=False)[:200]

    verb = str(shown["type"]).replace("_", " ").capitalize()
    details = [*map(quoted, details_of(shown))]
    if dialog := state.tab.dialog if shown["type"] == "dialog" else None:
        return f"{'Accept' if shown['accept'] else 'Dismiss'} the {dialog.type} dialog {quoted(dialog.message)}"
    target = [*["in"] * bool(details), state.target["role"], quoted(state.target["name"])] if state.target else []
    return " ".join([verb, *details, *target])
