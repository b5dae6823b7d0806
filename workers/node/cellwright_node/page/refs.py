"""Refs: a session's names for elements. No number is ever given twice, even by a node that has restarted."""

import re

from cellwright_node.journal import Journal
from cellwright_node.page.frames import Document, Element, RefusalError
from cellwright_wire import actions
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, CellwrightError

_RESERVED_AT_ONCE = 1000
_REF = re.compile(r"(?:@|\[?ref=)?e(\d{1,15})\]?", re.IGNORECASE)
_MENTION = re.compile(r"<#(\d{1,15})>")
_CODES = {
    code.name: code
    for code in (
        *(actions.STALE_REF, actions.COVERED, actions.DISABLED, actions.NOT_VISIBLE, actions.NO_EFFECT),
        *(actions.WRONG_ELEMENT, actions.INVALID_VALUE, NOT_FOUND, INVALID_REQUEST),
    )
}


class Refs:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._last: int = journal.state.get("refs", 0)
        self._reserved = self._last
        self._elements: dict[str, Element] = {}

    def name(self, document: Document, element: int) -> str:
        if ref := document.refs.get(element):
            return ref
        if self._last == self._reserved:
            self._reserve()
        self._last += 1
        ref = document.refs[element] = f"e{self._last}"
        self._elements[ref] = Element(document, element)
        return ref

    def find(self, ref: str) -> Element:
        match = _REF.fullmatch(ref.strip())
        if match is None or not 0 < int(match[1]) <= self._last:
            raise NOT_FOUND(
                f"No snapshot of this session has had the ref {ref[:50]!r}. Use one such as e3 from a snapshot."
            )
        element = self._elements.get(f"e{int(match[1])}")
        if element is None or not element.document.alive:
            raise stale(ref)
        return element

    def spell(self, document: Document, text: str) -> str:
        """Puts refs in a message from the bundle."""
        return _MENTION.sub(lambda match: f"[ref={self.name(document, int(match[1]))}]", text[:4000])

    def explain(self, refusal: RefusalError, subject: str) -> CellwrightError:
        code = _CODES.get(refusal.code, actions.BROWSER_ERROR)
        advice = " Use a ref from a fresh snapshot." if code is actions.STALE_REF else ""
        return code(f"{subject} {self.spell(refusal.document, refusal.predicate)}.{advice}")

    def _reserve(self) -> None:
        reserved = self._reserved + max(_RESERVED_AT_ONCE, len(self._elements) // 2)
        self._journal.commit("refs", reserved)
        self._reserved = reserved
        self._elements = {ref: element for ref, element in self._elements.items() if element.document.alive}


def stale(ref: str) -> CellwrightError:
    return actions.STALE_REF(f"{ref} is from a page that has since gone. Use a ref from a fresh snapshot.")
