"""The `action` event: what the recorder keeps of each action, and routines replay."""

from cellwright_node.cdp.connection import Params
from cellwright_node.page.doing import Doing
from cellwright_node.page.tab import Tab
from cellwright_wire.actions import Action, ActionResult, Fill, Key, Type

_MAX_VALUE_CHARS = 10_000
_NO_SECRET = ("enter", "return", "tab", "escape")


def action_event(action: Action, result: ActionResult, doing: Doing | None, active: Tab | None) -> Params:
    """`tab` is where the action ran. `url` and `title` are those of the tab that is active after it."""
    event: Params = {
        "action": shown_action(action, doing),
        **result.model_dump(mode="json", exclude={"value"}),
        "value": result.value if result.value is None or len(str(result.value)) <= _MAX_VALUE_CHARS else None,
        "tab": doing.tab.id if doing else active and active.id,
        "url": active.url if active else "",
        "title": active.title if active else "",
    }
    if doing and doing.target:
        event["target"] = doing.target | {"sensitive": doing.sensitive}
    if doing and doing.destination:
        event["destination"] = doing.destination
    return event | {"redacted": True} if _is_private(action, doing) else event


def shown_action(action: Action, doing: Doing | None) -> Params:
    """Without what was typed, if that may be a password."""
    shown = action.model_dump(mode="json", exclude_none=True)
    if _is_private(action, doing):
        return shown | ({"key": "Unidentified"} if isinstance(action, Key) else {"text": ""})
    return shown


def _is_private(action: Action, doing: Doing | None) -> bool:
    # A field that was never found may have been for a password.
    if doing is None or doing.target is None or doing.sensitive:
        return isinstance(action, Fill | Type) or (isinstance(action, Key) and action.key.lower() not in _NO_SECRET)
    return False
