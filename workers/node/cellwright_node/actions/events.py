"""The `action` event: what the recorder keeps of each action, and routines replay."""

from cellwright_node.cdp.connection import Params
from cellwright_node.guards.holds import Held
from cellwright_node.page.input.interaction import Interaction, is_private, shown_action
from cellwright_node.page.model.tabs import Tabs
from cellwright_node.page.read.outcome import last_outcome
from cellwright_wire.actions import Action
from cellwright_wire.results import ActionResult

_MAX_VALUE_CHARS = 10_000


def action_event(
    action: Action, result: ActionResult, interaction: Interaction | None, tabs: Tabs, approved: Held | None
) -> Params:
    """`tab` is where the action ran. `url` and `title` are those of the tab that is active after it."""
    active = tabs.active
    event: Params = {
        "action": shown_action(action, interaction),
        **result.model_dump(mode="json", exclude={"value"}),
        "value": result.value if result.value is None or len(str(result.value)) <= _MAX_VALUE_CHARS else None,
        "tab": interaction.tab.id if interaction else active and active.id,
        "url": active.url if active else "",
        "title": active.title if active else "",
    }
    if interaction and interaction.target:
        event["target"] = interaction.target | {"sensitive": interaction.sensitive}
    if interaction and interaction.destination:
        event["destination"] = interaction.destination
    if interaction and active:
        event["outcome"] = last_outcome(active, interaction.page.network).model_dump(include={"status", "signs"})
        event["downloads"] = len(interaction.page.downloads.since(interaction.started))
    if is_private(action, interaction):
        event["redacted"] = True
    if approved:
        event["approval"] = approved.id
        if approved.is_remainder:  # A replay needs the whole of it.
            whole = approved.proposal.action
            event |= {"action": whole} | ({"redacted": True} if whole.get("text") == "" else {})
    if tabs.passwords.json(event["action"]) != event["action"]:
        event["repeats_password"] = True
    return event
