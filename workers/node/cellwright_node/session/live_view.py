"""One session's live view: what its watchers share."""

from typing import Any

from cellwright_node.capture.recording.screencast import Screencast
from cellwright_node.page.engine import Engine
from cellwright_node.page.model.tab import Tab
from cellwright_node.session.journal import Journal
from cellwright_node.session.live_control import Controls
from cellwright_node.session.live_input import PersonInput
from cellwright_node.session.live_prompts import PagePrompts
from cellwright_wire.live import Handoff, Viewer, ViewState


class LiveView:
    def __init__(self, session_id: str, engine: Engine, screencast: Screencast, journal: Journal) -> None:
        self._tabs = tabs = engine.tabs
        self._screencast = screencast
        self.controls = Controls(session_id, journal, tabs.events)
        self.prompts = PagePrompts(tabs, engine.files, engine.parts.challenges)
        self.input = PersonInput(tabs, self.prompts)
        tabs.events.listen(self._on_event)

    async def take_over(self, viewer: Viewer) -> Handoff:
        """Input goes to the active tab, so that must be the one that is shown."""
        handoff = self.controls.take(viewer)
        self.input.hold()
        if shown := self._screencast.shown:
            self._tabs.activate(shown)
        await self.prompts.start()
        return handoff

    def state_for(self, viewer: Viewer, pinned: Tab | None, cdp_clients: int) -> ViewState:
        shown, holds = pinned or self._screencast.shown, self.controls.holds(viewer)
        return ViewState(
            tabs=self._tabs.describe(),
            dialog=shown.dialog if shown else None,
            may_control=viewer.may_control,
            may_navigate=viewer.may_control and not viewer.by_link,
            control="you" if holds else "other" if self.controls.current else "agent",
            handoff=self.controls.latest_of(viewer),
            shown_tab=shown.id if shown else None,
            pinned=pinned is not None,
            asked=self.controls.asked_of(viewer),
            cdp_clients=cdp_clients,
            challenge=self.prompts.challenge if holds else None,
            file_chooser=self.prompts.file_chooser if holds else None,
            focus=self.prompts.focus if holds else None,
        )

    def follow_client(self, target_id: str) -> None:
        """Shows the tab that a raw CDP client is working in."""
        if not self.controls.current and (tab := self._tabs.holding(target_id)) and not tab.closed:
            self._screencast.show(tab)

    def tick(self) -> None:
        self.controls.tick()

    def close(self) -> None:
        self.controls.end("session_closed")

    def _on_event(self, kind: str, _data: dict[str, Any]) -> None:
        if kind == "handoff.ended":
            self.prompts.stop()
