"""Finds a routine's target again. It takes a unique match in the right surroundings, or none."""

import asyncio
import json
from collections.abc import Callable
from urllib.parse import urlsplit

from pydantic import BaseModel

from cellwright_node.page.model.bridge import Resemblance, Wanted
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.similar_text import alike, holds_phrase, lasting_words, words
from cellwright_protocol.matching import Found, Search
from cellwright_wire.actions import AMBIGUOUS
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.routines import Description, FramePlace, Healed, Healing, Surroundings

_FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "listbox"}
_TICKED = {"checkbox", "radio", "switch"}


class Candidate(BaseModel):
    """What `injected/read/match.ts` says of an element."""

    id: int
    role: str
    name: str
    sensitive: bool = False
    context: Surroundings = Surroundings()
    text: str = ""
    row: str = ""
    cells: list[str] = []
    leads_to: str = ""
    responds: bool = True
    in_section: bool = False
    """Its heading is not the page's title."""
    frames: list[FramePlace] = []
    foreign: bool = False
    """Its frame has another origin than the page."""


async def find_again(tab: Tab, refs: Refs, search: Search) -> Found:
    if tab.redactor.parameters:  # The page's words reach us without them.
        search = _as_shown(search, tab.redactor.as_shown)
    wanted = Wanted(role=search.target.role, name=search.target.name, tag=search.target.tag)
    await tab.main.document.script.parsed()
    answers = await in_every_frame(tab.main.document, lambda document: document.script.candidates(wanted))
    if any(found is None for _, found in answers):
        raise AMBIGUOUS(f"Too many elements resemble {_mention(search.target)}. Give that step a selector.")
    placed = [(document, _candidate(tab, document, each)) for document, found in answers for each in found or ()]
    chosen, healed = await asyncio.to_thread(choose, search, [candidate for _, candidate in placed])
    document = next(document for document, candidate in placed if candidate is chosen)
    return Found(ref=refs.name(document, chosen.id), healed=healed)


def _as_shown(search: Search, shown: Callable[[str], str]) -> Search:
    target = search.target
    context = target.context.model_copy(
        update={name: shown(text) for name, text in target.context if isinstance(text, str)}
    )
    target = target.model_copy(update={"name": shown(target.name), "context": context})
    return search.model_copy(update={"target": target, "row_has": [*map(shown, search.row_has)]})


def choose(search: Search, candidates: list[Candidate]) -> tuple[Candidate, Healed | None]:
    """Tries the exact role and name, then a loose name, then any role, then the text that is shown."""
    wanted = search.target
    usable = [each for each in candidates if each.sensitive >= wanted.sensitive and _frame_fits(wanted, each)]
    kin = [each for each in usable if each.responds and _family(each.role) == _family(wanted.role)]
    controls = [each for each in kin if each.role != "clickable"]
    tiers: list[tuple[Healing | None, list[Candidate]]] = [
        (None, [each for each in usable if (each.role, each.name) == (wanted.role, wanted.name)]),
        ("loose_name", [each for each in usable if each.role == wanted.role and alike(each.name, wanted.name)]),
        ("any_role", [each for each in controls if alike(each.name, wanted.name)]),
        ("text", [each for each in kin if alike(each.text, wanted.name)]),
    ]
    elsewhere: list[Candidate] = []
    for how, named in tiers:
        fitting = _narrow(wanted, _in_the_row(search, named))
        if len(fitting) == 1 and _section_fits(wanted, fitting[0], rivals=len(named) > 1):
            return fitting[0], _healed(search, fitting[0], how)
        if len(fitting) > 1:
            raise AMBIGUOUS(f"{_mention(wanted)} could be any of {len(fitting)} elements: {_list(fitting)}.")
        elsewhere = elsewhere or named
    if len(elsewhere) > 1:
        raise AMBIGUOUS(f"{_mention(wanted)} is none of the {len(elsewhere)} that resemble it: {_list(elsewhere)}.")
    other = f" {_mention(elsewhere[0])} is in other surroundings." if elsewhere else ""
    raise NOT_FOUND(f"The page has no {_mention(wanted)}.{other}")


def _candidate(tab: Tab, document: Document, fields: Resemblance) -> Candidate:
    frames = [FramePlace(url=frame.url[:2000], name=frame.name[:200]) for frame in document.frame.lineage[1:]]
    return Candidate.model_validate({**fields, "frames": frames, "foreign": document.frame.origin != tab.main.origin})


def _family(role: str) -> int:
    return next((n for n, roles in enumerate((_FIELDS, _TICKED, {"slider"})) if role in roles), -1)


def _frame_fits(wanted: Description, candidate: Candidate) -> bool:
    """Another site's frame, such as an advertisement, is searched only if the target was on that site."""
    hosts = {urlsplit(frame.url).netloc for frame in wanted.frames[-1:]}
    return not candidate.foreign or urlsplit(candidate.frames[-1].url).netloc in hosts


def _in_the_row(search: Search, named: list[Candidate]) -> list[Candidate]:
    """A look-alike in another row is not the target, even when it is the only one left."""
    wanted = search.target
    if same := [each for each in named if words(each.row) == words(wanted.context.row) and each.row]:
        return same
    if search.row_has:
        holding = [each for each in named if all(holds_phrase(each.row, phrase) for phrase in search.row_has)]
        whole = [each for each in holding if all(words(p) in map(words, each.cells) for p in search.row_has)]
        return whole or holding
    label, row = words(wanted.name), words(wanted.context.row)
    # A form's lines look like rows, but there a field's own label comes first and says which it is.
    if not row or (len(named) == 1 and wanted.role in _FIELDS | _TICKED and label and row[: len(label)] == label):
        return named
    recorded = set(lasting_words(wanted.context.row))
    rows = [set(lasting_words(each.row)) for each in named]
    everywhere = set.intersection(*rows) if len(rows) > 1 else set()
    marks = recorded - set(label) - everywhere

    def grew(each: Candidate) -> bool:
        """As "Mug" into "Mug deluxe", which is another row."""
        known = recorded | everywhere | set(words(each.name))
        return any(cell & marks and cell - known for cell in (set(lasting_words(cell)) for cell in each.cells))

    return [each for each, now in zip(named, rows, strict=True) if marks <= now and not grew(each)]


def _narrow(wanted: Description, found: list[Candidate]) -> list[Candidate]:
    def paths(frames: list[FramePlace]) -> list[str]:
        return [urlsplit(frame.url).path for frame in frames]

    clues: list[Callable[[Candidate], object]] = [
        lambda each: len(each.frames) == len(wanted.frames),
        lambda each: paths(each.frames) == paths(wanted.frames),
        lambda each: [frame.name for frame in each.frames] == [frame.name for frame in wanted.frames],
        lambda each: wanted.context.heading and each.context.heading == wanted.context.heading,
        lambda each: alike(each.context.heading, wanted.context.heading),
        lambda each: wanted.context.form and each.context.form == wanted.context.form,
    ]
    for clue in clues:
        found = list(filter(clue, found)) or found
    # Pages repeat their links, above and below. It is no guess to take one of several that lead to the same place.
    return found[:1] if all(each.leads_to and each.leads_to == found[0].leads_to for each in found) else found


def _section_fits(wanted: Description, candidate: Candidate, *, rivals: bool) -> bool:
    """The Buy button under "Basic" is not the one under "Pro". A row or a form that agrees outweighs a heading."""
    was, now = wanted.context, candidate.context
    if not was.heading or not candidate.in_section or was.heading == now.heading or alike(was.heading, now.heading):
        return True
    has_own_row = bool(set(words(was.row)) - set(words(wanted.name)))
    return has_own_row or bool(was.form and was.form == now.form) or (wanted.role in _FIELDS and not rivals)


def _healed(search: Search, found: Candidate, how: Healing | None) -> Healed | None:
    wanted = search.target
    if how is None and wanted.context.row not in ("", found.row) and not search.row_has:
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
