"""Refs: a session's names for elements. No number is ever given twice, even by a node that has restarted."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import get_args

from cellwright_node.disk.journal_fields import Value
from cellwright_node.page.model.bridge import RefusalCode
from cellwright_node.page.model.frames import Document, Element, RefusalError
from cellwright_node.page.model.tab import Tab
from cellwright_wire import results
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, CellwrightError, ErrorCode
from cellwright_wire.refs import ref_number

_RESERVED_AT_ONCE = 1000
_MENTION = re.compile(r"<#(\d{1,15})>")
_CODES = {
    code.name: code
    for code in (*vars(results).values(), NOT_FOUND, INVALID_REQUEST)
    if isinstance(code, ErrorCode) and code.name in get_args(RefusalCode)
}


class Refs:
    def __init__(self, reserved: Value[int]) -> None:
        self._reserved = reserved
        self._last = reserved.get()
        self._elements: dict[str, Element] = {}

    def name(self, document: Document, element: int) -> str:
        if ref := document.refs.get(element):
            return ref
        if self._last == self._reserved.get():
            self._reserve()
        self._last += 1
        ref = document.refs[element] = f"e{self._last}"
        self._elements[ref] = Element(document, element)
        return ref

    def pass_on(self, gone: Element, successor: Element) -> None:
        """For a reader who is told that the ref of an element on a page that has gone now stands for this one."""
        ref = successor.document.refs[successor.id] = gone.document.refs[gone.id]
        self._elements[ref] = successor

    def find(self, ref: str) -> Element:
        number = ref_number(ref)
        if number is None or not 0 < number <= self._last:
            raise NOT_FOUND(
                f"No snapshot of this session has had the ref {ref[:50]!r}. Use one such as e3 from a snapshot."
            )
        element = self._elements.get(f"e{number}")
        if element is None or not element.document.alive:
            raise stale(ref)
        return element

    @contextmanager
    def element(self, ref: str, tab: Tab) -> Iterator[Element]:
        """For reading one element of this tab. What the page's script refuses meanwhile is said of that ref."""
        element = self.find(ref)
        if element.document.frame.id not in tab.frames:
            raise INVALID_REQUEST(f"{ref} is not in tab {tab.id}. Give the tab that it is in, or switch to that tab.")
        try:
            yield element
        except RefusalError as refusal:
            raise self.explain(refusal, ref) from None

    def spell(self, document: Document, text: str) -> str:
        """Puts refs in a message from the bundle."""
        return _MENTION.sub(lambda match: f"[ref={self.name(document, int(match[1]))}]", text[:4000])

    def explain(self, refusal: RefusalError, subject: str) -> CellwrightError:
        code = _CODES.get(refusal.code, results.BROWSER_ERROR)
        advice = " Use a ref from a fresh snapshot." if code is results.STALE_REF else ""
        return code(f"{subject} {self.spell(refusal.document, refusal.predicate)}.{advice}")

    def _reserve(self) -> None:
        self._reserved.commit(self._last + max(_RESERVED_AT_ONCE, len(self._elements) // 2))
        self._elements = {ref: element for ref, element in self._elements.items() if element.document.alive}


def stale(ref: str) -> CellwrightError:
    return results.STALE_REF(f"{ref} is from a page that has since gone. Use a ref from a fresh snapshot.")
