"""Everything that a session's journal holds. The names in quotes are part of the stored format, and never change."""

from pathlib import Path

from cellwright_node.browsers.browser import ContextRecord
from cellwright_node.disk.journal_fields import Collection, Value
from cellwright_node.disk.journal_file import JournalFile
from cellwright_node.page.model.assignment import SavedTab, SavedTabs
from cellwright_protocol.nodes import Outcome, SessionSpec
from cellwright_wire.help import HelpRequest
from cellwright_wire.live import Handoff, LiveLink
from cellwright_wire.results import File
from cellwright_wire.sessions import Viewport


class Journal(JournalFile):
    """The layers below this one each declare the fields that they use, as a protocol that this class meets."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.spec = Value[SessionSpec | None](self, "spec", SessionSpec, None)
        self.context = Value[ContextRecord | None](self, "seat", ContextRecord, None)
        self.outcome = Value[Outcome | None](self, "outcome", Outcome | None, None)
        self.last_seq = Value(self, "seq", int, 0)
        self.failed_steps = Value(self, "failed_steps", int, 0)
        self.egress_bytes = Value(self, "egress_bytes", int, 0)

        self.viewport = Value[Viewport | None](self, "viewport", Viewport, None)
        self.tabs = Value[SavedTabs | None](self, "tabs", SavedTabs, None)
        self.tabs_by_target = Collection(self, "tab_ids", SavedTab)
        self.reserved_refs = Value(self, "refs", int, 0)
        self.files = Collection(self, "files", File)

        self.restrictions = Value[list[str]](self, "restrictions", list[str], [])
        self.sealed_holds = Value(self, "holds", str, "")
        self.sealed_secrets = Collection(self, "secrets", str)
        self.sealed_secrets_of_format_1 = Value(self, "secrets", str, "")
        self.sealed_passwords = Collection(self, "passwords", str)

        self.live_links = Collection(self, "live_links", LiveLink)
        self.handoffs = Collection(self, "handoffs", Handoff)
        self.handoff_is_news = Value(self, "handoff_is_news", bool, False)
        self.help_request = Value[HelpRequest | None](self, "help_request", HelpRequest, None)

        self.wake_news = Value[list[str] | None](self, "wake_news", list[str] | None, None)
        self.told_of_wake = Value[list[str]](self, "told_of_wake", list[str], [])
        self.state_is_behind = Value(self, "state_is_behind", bool, False)
        self.page_event_bytes = Value(self, "page_event_bytes", int, 0)
        self.unused_session_storage = Collection(self, "unused_session_storage", bool)
        self.unrestored_cookies = Collection(self, "unrestored_cookies", bool)
