"""Whether an element is the one that a routine recorded: the same control, in the same place."""

import re

from pydantic import BaseModel, Field

from cellwright_node.page.read.similar_text import alike, alike_but_numbers, extends, lasting_words, same_route
from cellwright_plumbing.wording import has_digit, holds_phrase, words
from cellwright_protocol.matching import Search
from cellwright_wire.steps import Evidence, FramePlace, Healing, Surroundings

TEXT_FIELDS = {"textbox", "searchbox", "combobox", "spinbutton", "listbox"}
_TICKED = {"checkbox", "radio", "switch"}
_FAMILIES = (TEXT_FIELDS, _TICKED, {"slider"})


class Candidate(BaseModel):
    """What `injected/read/match.ts` says of an element."""

    id: int
    role: str
    name: str
    sensitive: bool = False
    context: Surroundings = Surroundings()
    evidence: Evidence = Field(default_factory=Evidence)
    text: str = ""
    row: str = ""
    cells: list[str] = []
    leads_to: str = ""
    responds: bool = True
    in_section: bool = False
    """Its heading is not the page's title."""
    headings: list[tuple[str, bool]] = []
    """Those before it, nearest first, each with whether it is in a box of its own."""
    frames: list[FramePlace] = []
    foreign: bool = False
    """Its frame has another origin than the page."""


class Identity:
    def __init__(self, search: Search) -> None:
        self._search, self._wanted = search, search.target
        self._was = search.target.evidence or Evidence()
        self._recorded = search.target.evidence is not None
        self._varies = bool(search.row_has or search.name_has)
        self._alone = self._recorded and not self._was.namesakes

    def naming(self, each: Candidate) -> tuple[int, Healing | None] | None:
        """How it may be the target by its role and name, with a rank that is lower for a closer likeness."""
        wanted, was, now = self._wanted, self._was, each.evidence
        if self._search.reads or (each.role, each.name) == (wanted.role, wanted.name):
            return 0, None
        kin = each.responds and all((each.role in roles) == (wanted.role in roles) for roles in _FAMILIES)
        if each.role != wanted.role and not kin:
            return None
        counts = not self._was.namesakes and not self._search.name_has
        if alike(each.name, wanted.name, but_counts=counts) and wanted.name:
            if each.role == wanted.role:  # A parameter's own case is no change in the page.
                return 1, None if self._search.name_has else "loose_name"
            return 2 + (each.role == "clickable"), "any_role"
        if self._search.name_has:
            return None
        # What a field sends and where a link leads say what they do. Of a button, only its words say that.
        if (
            (wanted.role in TEXT_FIELDS and was.name and was.name == now.name)
            or (wanted.role == "link" and each.leads_to and len(was.address) > 1 and was.address == now.address)
        ) and not self._search.row_has:
            return 4, "same_control"
        if wanted.role in TEXT_FIELDS and wanted.name and alike(each.text, wanted.name):
            return 5, "text"
        if self._search.loose and self.shares_handle(each):
            return 6, "same_control"
        return (7, "loose_name") if self._search.loose and extends(each.name, wanted.name) else None

    def shares_handle(self, each: Candidate) -> bool:
        was, now = self._was, each.evidence
        pairs = [(was.id, now.id), (was.name, now.name), (was.test_id, now.test_id)]
        pairs += [(was.address, now.address)] * (self._wanted.role == "link")
        return any(one and one == other for one, other in pairs)

    def objection(self, each: Candidate) -> str | None:
        """Why it is not the target, whatever its name."""
        return self._other_control(each) or self._other_form(each) or self._other_section(each)

    def in_the_row(self, named: list[Candidate]) -> list[Candidate]:
        """A look-alike in another row is not the target, even when it is the only one left."""
        wanted, was = self._wanted, self._was
        if self._search.row_has:
            return [each for each in named if all(self._row_is_for(each, value) for value in self._search.row_has)]
        if self._search.reads:
            first = was.cells[:1] if wanted.context.row else []
            return [each for each in named if all(any(alike(cell, now) for now in each.cells) for cell in first)]
        row = wanted.context.row or (" ".join(was.cells) if was.namesakes else "")
        if not row or self._search.name_has:
            return named
        if same := [each for each in named if words(row) in (words(each.row), words(" ".join(each.cells)))]:
            return same
        label = words(wanted.name)
        # A form's lines look like rows, but there a field's own label says which it is.
        labelled = self._alone or (not self._recorded and words(row)[: len(label)] == label)
        if len(named) == 1 and wanted.role in TEXT_FIELDS | _TICKED and label and labelled:
            return named
        # Where a price or a time is all that tells the rows apart, it must stay.
        read = words if was.numbered_rows or not set(lasting_words(row)) - set(label) else lasting_words
        recorded = set(read(row))
        rows = [set(read(" ".join([each.row, *each.cells]))) for each in named]
        everywhere = set.intersection(*rows) if len(rows) > 1 else set()
        marks = recorded - set(label) - everywhere

        def grew(each: Candidate) -> bool:
            """As "Mug" into "Mug deluxe", which is another row."""
            known = recorded | everywhere | set(words(each.name))
            return any(cell & marks and cell - known for cell in (set(read(cell)) for cell in each.cells))

        return [each for each, now in zip(named, rows, strict=True) if marks <= now and not grew(each)]

    def _row_is_for(self, each: Candidate, value: str) -> bool:
        """A whole cell must say what the recorded one would with this value. "2001-B" is not "2001"."""
        label = words(self._wanted.name)

        def said(cell: str) -> list[str]:
            return [word for word in lasting_words(cell) if word not in label]

        held = [(at, cell) for at, cell in enumerate(each.cells) if holds_phrase(cell, value)]
        recorded = [(at, cell) for at, cell in enumerate(self._was.cells) if holds_phrase(cell, value)]
        if not recorded:
            return any(holds_phrase(self._wanted.context.row, " ".join(lasting_words(cell))) for _, cell in held)
        column, cell = recorded[0]
        in_columns = len(each.cells) == len(self._was.cells)
        return any((at == column or not in_columns) and said(now) == said(cell) for at, now in held)

    def _other_control(self, each: Candidate) -> str | None:
        wanted, was, now = self._wanted, self._was, each.evidence
        # In a list, these count the rows, and the row's own text says which it is.
        by_row = self._varies or bool(set(words(wanted.context.row)) - set(words(wanted.name)))
        for what, one, other in (("name attribute", was.name, now.name), ("value", was.value, now.value)):
            renumbered = by_row and re.sub(r"\d+", "", one) == re.sub(r"\d+", "", other)
            if one and other and one != other and not renumbered and not (self._varies and what == "value"):
                return f"has another {what}"
        if was.address and now.address and not same_route(was.address, now.address, self._search.values):
            return "leads to another address"
        if self._search.reads:
            same_id = was.id and was.id == now.id
            if not same_id and (_is_chosen(was.id) or not alike_but_numbers(was.label, now.label)):
                return "has another label or id"
            if any(map(str.isalpha, was.label)) and not was.id and not now.label:
                return "has lost its label"
        elif self._recorded and not wanted.name and not self._search.loose:
            if wanted.role in TEXT_FIELDS | _TICKED:
                if (was.name or was.id) and not self.shares_handle(each) and not (by_row and was.name and now.name):
                    return "has another id"
            elif was.icon != now.icon or not set(was.classes) <= set(now.classes):
                return "has another icon"
            elif _is_chosen(was.id) and _is_chosen(now.id) and was.id != now.id and not self._varies:
                return "has another id"
        return None

    def _other_form(self, each: Candidate) -> str | None:
        was, now, form = self._was, each.evidence, self._wanted.context.form
        if not self._recorded:
            return "is in another form" if form and not self._same_text(form, each.context.form) else None
        if not all(any(self._same_text(group, other) for other in now.groups) for group in was.groups):
            return "is in another form or dialog"
        if was.fields and now.fields and not {*map(_unnumbered, was.fields)} & {*map(_unnumbered, now.fields)}:
            return "is in a form with other fields"
        same_address = was.address and now.address
        is_known = same_address or (was.fields and now.fields) or (was.form_id and was.form_id == now.form_id)
        is_new = len(now.groups) > len(was.groups) or (now.address and each.role != "link")
        if is_new and not is_known and not (self._search.loose and self.shares_handle(each)):
            return "is in a form or dialog that it was not in"
        if _is_chosen(was.form_id) and was.form_id != now.form_id and not has_digit(now.form_id):
            return None if same_address or was.groups else "is in another form"
        return None

    def _other_section(self, each: Candidate) -> str | None:
        was, heading = self._was, self._wanted.context.heading
        same_link = self._wanted.role == "link" and each.leads_to and was.address == each.evidence.address
        if same_link or (self._search.loose and self.shares_handle(each)):
            return None
        # An h1 says what the whole page is for, so a new one is no harmless neighbour.
        titles = [each.evidence.title] if each.evidence.title else [text for text, _ in each.headings]
        if (
            self._recorded
            and (was.title or each.evidence.title)
            and not any(self._same_text(was.title, t) for t in titles)
        ):
            return "is under another title"
        if not heading or self._same_text(heading, each.context.heading):
            return None
        names_value = any(holds_phrase(heading, value) for value in self._search.values)
        if self._varies and each.in_section and not names_value:  # Another value may be listed in another section.
            return None
        for text, boxed in each.headings if self._alone else ():
            if self._same_text(heading, text):
                return None
            if not boxed and not self.shares_handle(each):
                break
        return "is under another heading"

    def _same_text(self, was: str, now: str) -> bool:
        """A number may differ, unless it is a parameter, or may be what told the target from its namesakes."""
        given = [value for value in self._search.values if holds_phrase(was, value)]
        if self._was.namesakes or any(map(has_digit, given)) or not self._recorded:
            return alike(was, now, but_counts=True)
        return alike_but_numbers(was, now)


def _is_chosen(name: str) -> bool:
    """Whether an id was chosen by the page's author. One that a framework makes up changes from load to load."""
    return bool(name) and not has_digit(name) and not re.search("[:«]|^_r_", name)


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "", name)
