"""A session's own clipboard. `injected/hooks/clipboard.ts` is the page's half."""

from weakref import WeakSet

from cellwright_node.events.redactor import MARK
from cellwright_node.page.model.bridge import Copied
from cellwright_node.page.model.frames import Document
from cellwright_wire.credentials import SECRET_PROTECTED


class Clipboard:
    """What a page copies reaches it through the redactor, so it never holds a value from the vault."""

    def __init__(self) -> None:
        self.contents = Copied(text="", html="")
        self._origin: str | None = None
        self._lent: WeakSet[Document] = WeakSet()

    def keep(self, contents: Copied, origin: str | None) -> None:
        """`origin` is that of the page that copied it, and None if the caller did."""
        self.contents, self._origin, self._lent = contents, origin, WeakSet()

    async def lend(self, document: Document) -> None:
        """A page's script may read what its own origin copied, or the caller put there. The rest must be pasted."""
        may_read = document.origin == self._origin or (self._origin is None and not document.frame.parent)
        if self.contents["text"] and may_read and document not in self._lent:
            self._lent.add(document)
            await document.script.lend_clipboard(self.contents["text"], self.contents["html"], False)

    async def before_paste(self, document: Document) -> None:
        if MARK in self.contents["text"]:
            raise SECRET_PROTECTED("What was copied held a value from the vault, so it cannot be pasted.")
        await document.script.lend_clipboard(self.contents["text"], self.contents["html"], True)
