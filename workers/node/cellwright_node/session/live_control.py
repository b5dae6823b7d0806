"""A session's live links, and who has taken over. Both are in the journal, so they outlast a restart."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta

from cellwright_node.events.stream import Events
from cellwright_node.session.journal import Journal
from cellwright_wire.errors import FORBIDDEN, NOT_FOUND, ErrorCode
from cellwright_wire.help import HelpRequest
from cellwright_wire.ids import new_id
from cellwright_wire.live import HUMAN_IN_CONTROL, LINK_LAPSED, EndOfHandoff, Handoff, LinkOptions, LiveLink, Viewer

TOO_MANY_LINKS = ErrorCode("too_many_links", 409)

MAX_LINKS = 50
GRACE_S = 120
"""How long control outlasts its socket. A phone drops that while its owner fetches a code from another app."""
_KEPT_HANDOFFS = 50


class Controls:
    def __init__(self, session_id: str, journal: Journal, events: Events) -> None:
        self.connected: Counter[str] = Counter()
        """The sockets of each holder."""
        self._session_id = session_id
        self._journal = journal
        self._events = events
        self._links = journal.live_links.read()
        self._handoffs = list(journal.handoffs.read().values())
        self._seen_at = time.monotonic()
        self._touched = False
        for link in self._links.values():
            if link.status == "active" and self._handoffs and _was_made_before(link, self._handoffs[-1]):
                link.handoff = self._handoffs[-1]

    @property
    def current(self) -> Handoff | None:
        return self._handoffs[-1] if self._handoffs and not self._handoffs[-1].ended_at else None

    def require_agent(self) -> None:
        if self.current:
            raise HUMAN_IN_CONTROL("A person has taken over this browser. Wait until they hand it back.")

    def take_news(self) -> bool:
        """Whether a hand-off has ended that no step has told of yet."""
        if self.current or not self._journal.handoff_is_news.get():
            return False
        self._journal.handoff_is_news.set(False)
        return True

    @property
    def help_request(self) -> HelpRequest | None:
        request = self._journal.help_request.get()
        return request if request and request.expires_at > datetime.now(UTC) else None

    @property
    def involves_person(self) -> bool:
        """Whether one has control, or is waited for."""
        return bool(self.current or self.help_request)

    def note_help(self, request: HelpRequest) -> None:
        if request.status == "pending":
            self._journal.help_request.set(request)
        elif self.help_request and self.help_request.id == request.id:
            self._journal.help_request.set(None)
        self._events.emit("help", request.model_dump(mode="json", include={"id", "message", "status"}))

    def asked_of(self, viewer: Viewer) -> str | None:
        if self.help_request:
            return self.help_request.message
        return link.message if (link := self._links.get(viewer.holder)) else None

    def links(self) -> list[LiveLink]:
        self.tick()
        return list(self._links.values())

    def link(self, link_id: str) -> LiveLink:
        self.tick()
        if link := self._links.get(link_id):
            return link
        raise NOT_FOUND("This session has no such live link.")

    def add_link(self, options: LinkOptions) -> LiveLink:
        if len(links := self.links()) >= MAX_LINKS:
            if not (lapsed := next((link for link in links if link.status != "active"), None)):
                raise TOO_MANY_LINKS(f"This session has {MAX_LINKS} live links already. Revoke one.")
            del self._links[lapsed.id]
        expires_at = datetime.now(UTC) + timedelta(seconds=options.expires_in_s)
        link = LiveLink(id=new_id("lnk"), expires_at=expires_at, **options.model_dump(exclude={"expires_in_s"}))
        self._links[link.id] = link
        self._save()
        return link

    def revoke(self, link_id: str) -> LiveLink:
        link = self.link(link_id)
        if link.status == "active":
            link.status = "revoked"
            self._save()
            self.end("revoked", link.id)
        self._journal.flush()  # It is revoked either way, but the caller must know if a restart would undo that.
        return link

    def lapse_of(self, viewer: Viewer) -> EndOfHandoff | None:
        if not viewer.by_link:
            return None
        status = self._links[viewer.holder].status if viewer.holder in self._links else "revoked"
        return None if status == "active" else status

    def admit(self, viewer: Viewer) -> None:
        self.tick()
        if lapse := self.lapse_of(viewer):
            raise LINK_LAPSED(f"This link {'has expired' if lapse == 'expired' else 'was revoked'}. Ask for a new one.")

    def holds(self, viewer: Viewer) -> bool:
        return viewer.may_control and self.current is not None and self.current.holder == viewer.holder

    def take(self, viewer: Viewer) -> Handoff:
        """Safe to repeat. A member of the workspace can take control from anyone, and a link from nobody."""
        if not viewer.may_control:
            raise FORBIDDEN("This link is for watching only.")
        if self.current and self.holds(viewer):
            return self.current
        if self.current and viewer.by_link:
            raise HUMAN_IN_CONTROL("Someone else has taken over this browser. Wait until they hand it back.")
        self.end("replaced")
        handoff = Handoff(
            id=new_id("hnd"), session_id=self._session_id, holder=viewer.holder, started_at=datetime.now(UTC)
        )
        self._handoffs = [*self._handoffs[1 - _KEPT_HANDOFFS :], handoff]
        self._seen_at, self._touched = time.monotonic(), False
        self._announce("handoff.started", handoff)
        return handoff

    def end(self, reason: EndOfHandoff, holder: str | None = None) -> Handoff | None:
        """Ends the hand-off under way. With `holder`, only if it is theirs."""
        handoff = self.current
        if handoff is None or holder not in (None, handoff.holder):
            return None
        handoff.ended_at, handoff.end_reason = datetime.now(UTC), reason
        self._journal.handoff_is_news.set(True)
        if reason == "handed_back":
            self._journal.help_request.set(None)
        self._announce("handoff.ended", handoff)
        return handoff

    def handoff(self, handoff_id: str) -> Handoff | None:
        return next((handoff for handoff in self._handoffs if handoff.id == handoff_id), None)

    def latest_of(self, viewer: Viewer) -> Handoff | None:
        return next((each.model_copy() for each in reversed(self._handoffs) if each.holder == viewer.holder), None)

    def note_input(self) -> None:
        """One event says that the person changed something. What they did is never recorded."""
        if self.current and not self._touched:
            self._touched = True
            self._events.emit("handoff.input", {"id": self.current.id})

    def tick(self) -> None:
        for link in self._links.values():
            if link.status == "active" and link.expires_at <= datetime.now(UTC):
                link.status = "expired"
                self.end("expired", link.id)
        if self.current and self.connected[self.current.holder]:
            self._seen_at = time.monotonic()
        elif time.monotonic() - self._seen_at > GRACE_S:
            self.end("disconnected")

    def _announce(self, kind: str, handoff: Handoff) -> None:
        for link in self._links.values():
            if link.status == "active" or (link.handoff and link.handoff.id == handoff.id):
                link.handoff = handoff
        self._save()
        self._events.emit(kind, handoff.model_dump(mode="json"))

    def _save(self) -> None:
        self._journal.handoffs.replace({handoff.id: handoff for handoff in self._handoffs})
        # Every active link has the latest hand-off, which is not written again for each.
        bare = {"handoff": None}
        links = {
            i: link.model_copy(update=bare) if link.status == "active" else link for i, link in self._links.items()
        }
        self._journal.live_links.replace(links)


def _was_made_before(link: LiveLink, handoff: Handoff) -> bool:
    """Ids begin with their time."""
    return link.id.partition("_")[2] < handoff.id.partition("_")[2]
