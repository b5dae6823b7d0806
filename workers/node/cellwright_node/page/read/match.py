"""Finds a routine's target again. It takes the one element that `identity.py` has nothing against, or none."""

import asyncio
import json
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from cellwright_node.page.model.bridge import Resemblance, Wanted
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.identity import Candidate, Identity
from cellwright_node.page.read.similar_text import alike
from cellwright_protocol.matching import Found, Search
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.results import AMBIGUOUS
from cellwright_wire.routines import Healed
from cellwright_wire.steps import Description, Evidence, FramePlace, Healing


async def find_again(tab: Tab, refs: Refs, search: Search) -> Found:
    if tab.redactor.parameters:  # The page's words reach us without them.
        search = _as_shown(search, tab.redactor.as_shown)
    wanted = Wanted(role=search.target.role, name=search.target.name, tag=search.target.tag)
    if was := search.target.evidence:
        wanted["handles"] = [handle for handle in (was.id, was.name, was.test_id, was.address) if handle]
        if search.reads:
            wanted["classes"] = was.classes
    await tab.main.document.script.parsed()
    answers = await in_every_frame(tab.main.document, lambda document: document.script.candidates(wanted))
    if any(found is None for _, found in answers):
        raise AMBIGUOUS(f"Too many elements resemble {_mention(search.target)}. Give that step a selector.")
    placed = [(document, _candidate(tab, document, each)) for document, found in answers for each in found or ()]
    chosen, healed = await asyncio.to_thread(choose, search, [candidate for _, candidate in placed])
    document = next(document for document, candidate in placed if candidate is chosen)
    return Found(ref=refs.name(document, chosen.id), healed=healed)


def _as_shown(search: Search, shown: Callable[[str], str]) -> Search:
    def walk(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: inner if name in ("role", "tag", "tab") else walk(inner) for name, inner in value.items()}
        return [*map(walk, value)] if isinstance(value, list) else shown(value) if isinstance(value, str) else value

    return Search.model_validate(walk(search.model_dump()))


def choose(search: Search, candidates: list[Candidate]) -> tuple[Candidate, Healed | None]:
    """Tries the closest likeness of role and name first."""
    wanted, identity = search.target, Identity(search)
    was = wanted.evidence or Evidence()
    if was.twins and not search.loose:
        raise AMBIGUOUS(f"{_mention(wanted)} could not be told from {was.twins} more when it was recorded.")
    tiers: dict[tuple[int, Healing | None], list[Candidate]] = {}
    for each in candidates:
        if each.sensitive >= wanted.sensitive and _frame_fits(wanted, each) and (tier := identity.naming(each)):
            tiers.setdefault(tier, []).append(each)
    elsewhere: list[Candidate] = []
    for (_, how), named in sorted(tiers.items(), key=lambda tier: tier[0][0]):
        # Its old name is now on something else, so the page has changed more than its wording.
        if how == "same_control" and elsewhere and not was.namesakes and not search.loose:
            break
        fitting = [each for each in identity.in_the_row(named) if not identity.objection(each)]
        fitting = _narrow(wanted, _by_attributes(search, fitting))
        if len(fitting) == 1:
            return fitting[0], _healed(search, fitting[0], how)
        if len(fitting) > 1:
            raise AMBIGUOUS(f"{_mention(wanted)} could be any of {len(fitting)} elements: {_list(fitting)}.")
        elsewhere = elsewhere or named
    others = [f" {_mention(each)} {identity.objection(each) or 'is in another row'}." for each in elsewhere[:3]]
    raise NOT_FOUND(f"The page has no {_mention(wanted)}.{''.join(others)}")


def _by_attributes(search: Search, found: list[Candidate]) -> list[Candidate]:
    """Where nothing that a person reads told it from its namesakes, its id or its address did, and must still."""
    wanted, was = search.target, search.target.evidence
    if not was or search.row_has or search.name_has:
        return found
    has_own_row = any(not alike(cell, wanted.name) for cell in was.cells) and not was.numbered_rows
    for field in ("test_id", "name", "id", "address"):
        if value := getattr(was, field):
            same = [each for each in found if getattr(each.evidence, field) == value]
            decides = was.namesakes and not has_own_row and not search.reads and field != "id"
            found = same if same or decides else found
    return found


def _candidate(tab: Tab, document: Document, fields: Resemblance) -> Candidate:
    frames = [FramePlace(url=frame.url[:2000], name=frame.name[:200]) for frame in document.frame.lineage[1:]]
    return Candidate.model_validate({**fields, "frames": frames, "foreign": document.frame.origin != tab.main.origin})


def _frame_fits(wanted: Description, candidate: Candidate) -> bool:
    """Another site's frame, such as an advertisement, is searched only if the target was on that site."""
    hosts = {urlsplit(frame.url).netloc for frame in wanted.frames[-1:]}
    return not candidate.foreign or urlsplit(candidate.frames[-1].url).netloc in hosts


def _narrow(wanted: Description, found: list[Candidate]) -> list[Candidate]:
    def paths(frames: list[FramePlace]) -> list[str]:
        return [urlsplit(frame.url).path for frame in frames]

    clues: list[Callable[[Candidate], object]] = [
        lambda each: len(each.frames) == len(wanted.frames),
        lambda each: paths(each.frames) == paths(wanted.frames),
        lambda each: [frame.name for frame in each.frames] == [frame.name for frame in wanted.frames],
        lambda each: wanted.context.heading and each.context.heading == wanted.context.heading,
        lambda each: wanted.context.form and each.context.form == wanted.context.form,
    ]
    for clue in clues:
        found = list(filter(clue, found)) or found
    # Pages repeat their links, above and below. It is no guess to take one of several that lead to the same place.
    return found[:1] if all(each.leads_to and each.leads_to == found[0].leads_to for each in found) else found


def _healed(search: Search, found: Candidate, how: Healing | None) -> Healed | None:
    wanted = search.target
    was, now = wanted.context, found.context
    moved = was.row not in ("", found.row) or (was.heading and not alike(was.heading, now.heading))
    if how is None and moved and not (search.row_has or search.name_has or search.reads):
        how = "surroundings"
    return how and Healed(how=how, was=_mention(wanted), now=_mention(found))


def _mention(target: Description | Candidate) -> str:
    row = target.row if isinstance(target, Candidate) and target.context.row else target.context.row
    place = ("in", row) if row and row != target.name else ("under", target.context.heading)
    return f"{target.role} {_quoted(target.name)}" + (f" {place[0]} {_quoted(place[1])}" if place[1] else "")


def _quoted(text: str) -> str:
    return json.dumps(text[:100], ensure_ascii=False)


def _list(found: list[Candidate]) -> str:
    return ", ".join(map(_mention, found[:5]))
