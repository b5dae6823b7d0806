"""Finds a target by its role and name, among the same candidates as a routine's step. It heals nothing."""

import asyncio
import json
import unicodedata
from contextlib import suppress

from cellwright_node.page.model.bridge import Resemblance, Wanted
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document, DocumentGoneError, Element
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_protocol.states import MARK
from cellwright_wire.actions import NamedTarget, TargetContext
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.results import AMBIGUOUS

_RECHECK_MS = 100
_TIME_TO_REPORT_S = 0.3
_MAX_LISTED = 5

Found = list[tuple[Document, Resemblance]]


def mention(target: NamedTarget) -> str:
    return f"{target.role} {json.dumps(target.name[:100], ensure_ascii=False)}"


async def find_named(tab: Tab, refs: Refs, target: NamedTarget, deadline: float) -> Element:
    """Waits until there is a match. Several are an error at once."""
    name = _plain(tab.redactor.as_shown(target.name))
    wanted, near = Wanted(role=target.role, name=name, tag=""), Found()
    place = target.context.row if isinstance(target.context, TargetContext) else target.context
    if place and MARK not in place:  # The page compares texts as they are before redaction.
        wanted["place"] = place
    while True:
        document, began = tab.main.document, now()
        with suppress(DocumentGoneError):
            answers = await in_every_frame(document, lambda each: each.script.candidates(wanted))
            if any(found is None for _, found in answers):
                raise AMBIGUOUS(f"Too many elements resemble {mention(target)}. Give its row's text, or use a ref.")
            near = [(owner, each) for owner, found in answers for each in found or ()]
            named = [pair for pair in near if (pair[1]["role"], _plain(pair[1]["name"])) == (target.role, name)]
            matches = [pair for pair in named if _is_placed(tab, pair[1], target.context)]
            near = named or [pair for pair in near if pair[1]["name"]]
            # It is no guess to take one of several links that lead to the same place.
            destinations = {each["leads_to"] for _, each in matches}
            if len(matches) == 1 or (len(destinations) == 1 and all(destinations)):
                return Element(matches[0][0], matches[0][1]["id"])
            if matches:
                listed = _list(refs, matches)
                raise AMBIGUOUS(
                    f"{mention(target)} matches {len(matches)} elements: {listed}. Give a context or a ref."
                )
        looked = now() - began
        if now() + 2 * looked + _TIME_TO_REPORT_S > deadline:
            others = f" The page has {_list(refs, near)}." if near else ""
            raise NOT_FOUND(f"No {mention(target)}{' in that context' * bool(target.context)} appeared.{others}")
        await asyncio.sleep(looked)  # On a page that keeps changing, looking takes no more than half of the time.
        with suppress(DocumentGoneError):
            await document.script.changed(_RECHECK_MS)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _is_placed(tab: Tab, candidate: Resemblance, context: TargetContext | str | None) -> bool:
    """A row is named by its whole text, or by all of one of its cells, so "Mug" is not "Mug deluxe"."""
    around = candidate["context"]
    places = {"row": [candidate["row"], *candidate["cells"]], "form": [around["form"]], "heading": [around["heading"]]}

    def has(kinds: list[str], text: str) -> bool:
        return _plain(tab.redactor.as_shown(text)) in {_plain(each) for kind in kinds for each in places[kind]}

    if isinstance(context, str):
        return has([*places], context)
    return context is None or all(has([kind], text) for kind, text in context if text)


def _list(refs: Refs, found: Found) -> str:
    def one(document: Document, each: Resemblance) -> str:
        place = each["context"]["row"] or each["context"]["form"] or each["context"]["heading"]
        name, where = (json.dumps(text[:80], ensure_ascii=False) for text in (each["name"], place))
        return f"{each['role']} {name} [ref={refs.name(document, each['id'])}]" + f" in {where}" * bool(place)

    return ", ".join(one(*pair) for pair in found[:_MAX_LISTED])
