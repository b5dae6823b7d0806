"""One session's live view: what its watchers share."""

from cellwright_node.page.model.tabs import Tabs
from cellwright_node.session.journal import Journal
from cellwright_node.session.live_control import Controls
from cellwright_node.session.live_input import PersonInput
from cellwright_wire.live import Viewer, ViewState


class LiveView:
    def __init__(self, session_id: str, tabs: Tabs, journal: Journal) -> None:
        self.controls = Controls(session_id, journal, tabs.events)
        self.input = PersonInput(tabs)
        self._tabs = tabs

    def state_for(self, viewer: Viewer) -> ViewState:
        return ViewState(
            tabs=self._tabs.describe(),
            dialog=self._tabs.active.dialog if self._tabs.active else None,
            may_control=viewer.may_control,
            may_navigate=viewer.may_control and not viewer.by_link,
            control="you" if self.controls.holds(viewer) else "other" if self.controls.current else "agent",
            handoff=self.controls.latest_of(viewer),
        )

    def tick(self) -> None:
        self.controls.tick()

    def close(self) -> None:
        self.controls.end("session_closed")
