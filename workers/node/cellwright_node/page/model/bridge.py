"""The functions that our scripts offer inside a page, with their types.

Mypy checks Python's calls against these. `scripts/write_bridge_types.py` turns them into TypeScript, against which
`tsc` checks the scripts, where each has its name in camel case.
"""

from dataclasses import dataclass
from typing import Literal, NotRequired, Protocol, TypedDict, final

from cellwright_wire.credentials import Kind

Point = tuple[float, float]
Gesture = Literal["click", "enter", "space", "erase", "paste", "choose", "shortcut", "other"]
Form = Literal["markdown", "text", "html", "links"]
RefusalCode = Literal[
    "covered",
    "disabled",
    "invalid_request",
    "invalid_value",
    "no_effect",
    "not_found",
    "not_visible",
    "stale_ref",
    "wrong_element",
]
"""The errors that a page's script may raise. A hostile page can claim no other."""


@dataclass(frozen=True)
class Needs:
    """What an action needs of its element."""

    field: Literal["text", "select", "check", "file"] | None = None
    enabled: bool = False
    point: bool = False
    """A point at which the mouse reaches it."""
    press: bool = False
    """A button of the mouse is about to go down there."""
    focus: bool = False


class Placement(TypedDict):
    row: str
    form: str
    heading: str


class Traits(TypedDict):
    """What tells an element from its look-alikes. `cellwright_wire.steps.Evidence` explains each."""

    id: str
    name: str
    value: str
    test_id: str
    address: str
    form_id: str
    fields: list[str]
    groups: list[str]
    title: str
    icon: str
    classes: list[str]
    label: str
    cells: list[str]
    namesakes: NotRequired[int]
    twins: NotRequired[int]
    numbered_rows: NotRequired[bool]


class Sign(TypedDict):
    """Something by which a page tells how an action went."""

    kind: Literal["page", "heading", "dialog", "message", "error", "text"]
    text: str
    serial: str
    """It changes when the page writes the text anew."""


class FieldState(TypedDict):
    id: int
    kind: Literal["text", "select", "check", "file", "other"]
    value: list[str]
    """Empty for a password."""
    table: int | None


class Described(TypedDict):
    role: str
    name: str
    tag: str
    type: str | None
    sensitive: bool
    context: Placement
    evidence: NotRequired[Traits]


@final
class Prepared(TypedDict):
    id: int
    point: Point | None
    described: Described
    focused: bool
    sealed: bool
    editor: bool
    boxes: list[tuple[int, int]]


@final
class InFrame(TypedDict):
    """The element is inside this iframe, so the search goes on there."""

    frame: int
    point: NotRequired[Point]


class Matches(TypedDict):
    count: int
    shown: int
    id: NotRequired[int]
    mentions: list[str]


class Copied(TypedDict):
    text: str
    html: str


class OptionFound(TypedDict):
    id: int | None
    label: str
    isChosen: bool
    """Of a list that takes several, where a click would undo it."""
    offered: list[str]
    takesText: bool


class Settled(TypedDict):
    copied: NotRequired[Copied]
    settled: bool
    missed: NotRequired[str]
    """Why a press was swallowed, if it was."""
    downloads: bool
    title: str
    signs: list[Sign]


class Scrolled(TypedDict):
    moved: bool
    x: float
    y: float
    max_x: float
    max_y: float


class SnapshotOptions(TypedDict):
    full: bool
    budget: int | None
    """With a budget, lines get zones, and a large page is walked only as far as is needed."""
    pieceChars: int
    words: NotRequired[list[str]]
    """Of a `find`."""
    detailed: NotRequired[bool]
    """Each cell of a grid gets a ref."""


class SnapshotLines(TypedDict):
    lines: list[tuple[int, int, int, str, int, str]]
    before: bool
    after: bool
    addresses: list[tuple[int, int]]
    title: str


class PageContent(TypedDict):
    content: str
    title: str


class Wanted(TypedDict):
    role: str
    name: str
    tag: str
    handles: NotRequired[list[str]]
    """Ids, name attributes and addresses. An element that has one is a candidate, whatever its name."""
    classes: NotRequired[list[str]]
    """For a value that is to be read: any element of the tag that has these is a candidate."""
    place: NotRequired[str]
    """The text of its row, a cell of that, its form or its heading. Elements that lack it may be left out."""


class Resemblance(Described):
    id: int
    text: str
    row: str
    cells: list[str]
    leads_to: str
    responds: bool
    in_section: bool
    headings: list[tuple[str, bool]]


class Effects(TypedDict):
    id: int
    described: Described
    words: list[str]
    urls: list[str]
    question: str
    form: list[tuple[str, str]]


class TextAround(TypedDict):
    amounts: list[str]
    words: str
    words_before: int


class Site(TypedDict):
    origin: str
    isPasswordInput: bool


class Stored(TypedDict):
    origin: str
    local: NotRequired[str]
    session: NotRequired[list[tuple[str, str]]]
    databases: NotRequired[str]
    copied: bool
    skipped: bool
    leftOut: list[str]


class ListPlace(TypedDict):
    """How a list is found again on each of its pages."""

    selector: str
    index: int
    path: list[str] | None
    """From what the selector matches down to the rows, or to their table. None if it matches the rows themselves."""


class NextControl(TypedDict):
    selector: str
    label: str | None
    """None if the selector is the caller's own."""
    from_end: int


class RowBatch(TypedDict):
    rows: list[list[tuple[str, str]]]
    passed: int
    """With the empty ones, which are left out."""
    blank: bool
    missing: int
    is_table: bool


class PageFacts(TypedDict):
    url: str
    pdfs: list[str]


class CrawlFacts(TypedDict):
    links: list[tuple[str, str, bool]]
    """Each address, its words, and whether its markup says that it changes something."""
    digest: str
    undated_digest: str


class DocumentScript(Protocol):
    """Of `injected/main.ts`. An `int` that stands for an element is the number that the script gave it."""

    async def after_wheel(self) -> Scrolled: ...
    async def arm(self) -> None: ...
    async def attributes(self) -> str: ...
    async def boxes_hold(self, boxes: list[int], code: str, /) -> bool: ...
    async def candidates(self, wanted: Wanted, /) -> list[Resemblance] | None: ...
    async def changed(self, within_ms: float, /) -> None: ...
    async def content(self, form: Form, main_only: bool, within: int | None = None, /) -> PageContent: ...
    async def draw_labels(self, refs: list[tuple[int, str]], beyond_screen: bool, /) -> None: ...
    async def expect_chooser(self) -> None: ...
    async def frames(self) -> list[int]: ...
    async def has_moved(self, destination: int | None, /) -> bool: ...
    async def is_shell(self) -> bool: ...
    async def lend_clipboard(self, text: str, html: str, pastes: bool, /) -> None: ...
    async def next_frame(self) -> None: ...
    async def parsed(self) -> None: ...
    async def prepare_at(self, point: Point, needs: Needs, /) -> Prepared | InFrame: ...
    async def prepare_focused(self, needs: Needs, /) -> Prepared | InFrame: ...
    async def query(self, selector: str, /) -> Matches: ...
    async def remove_labels(self) -> None: ...
    async def scroll(self, element: int | None, dx: float, dy: float, /) -> Scrolled: ...
    async def set_masks(self, patterns: str, guards: bool, /) -> None: ...
    async def settle(self, within_ms: float, /) -> Settled: ...
    async def shows_text(self, text: str, /) -> bool: ...
    async def signs(self) -> list[Sign]: ...
    async def snapshot(self, options: SnapshotOptions, within: int | None, /) -> SnapshotLines: ...
    async def snapshot_once_settled(self, options: SnapshotOptions, /) -> SnapshotLines | None: ...
    async def still_drawn(self, keys: list[int], /) -> list[int]: ...
    async def summary(self) -> tuple[str, str]: ...
    async def surroundings(self, element: int | None, /) -> TextAround: ...
    async def sweep(self) -> None: ...
    async def takes_drop(self) -> bool: ...
    async def undrawn(self) -> list[str]: ...
    async def watch_drag(self) -> None: ...
    async def watch_move(self, source: int | None, destination: int | None, is_freehand: bool, /) -> None: ...

    async def are_rows(self, selector: str, /) -> bool: ...
    async def crawl_facts(self) -> CrawlFacts: ...
    async def find_next(self, control: NextControl, turned: int, /) -> int | None: ...
    async def is_loading(self) -> bool: ...
    async def load_images(self, scrolls: bool, within_ms: float, /) -> None: ...
    async def offers_next(self) -> bool: ...
    async def open_rows(
        self, place: ListPlace, fields: list[tuple[str, str, str]], may_go_on: bool, /
    ) -> Literal["opened", "grown", "absent"]: ...
    async def page_facts(self) -> PageFacts: ...
    async def place_list(self, element: int | None, selector: str | None, field: str, /) -> ListPlace: ...
    async def restore_scroll(self) -> None: ...
    async def scroll_rows(self) -> bool: ...
    async def take_rows(self, is_patient: bool, /) -> RowBatch: ...


class ElementScript(Protocol):
    """Those of `injected/main.ts` that take an element's number first."""

    async def aim_again(self) -> Point: ...
    async def before_insertion(self, text: str, /) -> int: ...
    async def before_opening(self) -> bool: ...
    async def before_wheel(self, dx: float, dy: float, /) -> None: ...
    async def begin_entry(self, text: str, /) -> tuple[int, int, int] | None: ...
    async def beside_frame(self, point: Point, /) -> Point: ...
    async def change_of_look(self) -> str | None: ...
    async def choose(self, wanted: list[str], /) -> list[str]: ...
    async def chosen_in(self) -> list[str]: ...
    async def code_boxes(self, digits: int, /) -> list[int]: ...
    async def confirm_code(self, text: str, is_all: bool, /) -> None: ...
    async def confirm_fill(self, text: str, is_late: bool, /) -> str | None: ...
    async def confirm_insertion(self, text: str, /) -> str | None: ...
    async def confirm_typing(self, text: str, /) -> str | None: ...
    async def corners_of(self) -> tuple[Point, Point]: ...
    async def consequences(self, gesture: Gesture, key: str, /) -> Effects: ...
    async def field_state(self) -> FieldState: ...
    async def fill_secret(self, value: str, origin: str, kind: Kind, /) -> None: ...
    async def has_focus(self) -> bool: ...
    async def holds_text(self) -> bool: ...
    async def is_over(self, point: Point, /) -> bool: ...
    async def is_ticked(self, wanted: bool, /) -> bool: ...
    async def labels_for(self, wanted: list[str], /) -> list[str]: ...
    async def mask(self) -> None: ...
    async def option_named(self, text: str, /) -> OptionFound: ...
    async def out_of_frame(self, point: Point, /) -> Point: ...
    async def paste_code(self, text: str, /) -> bool: ...
    async def prepare(self, needs: Needs, /) -> Prepared: ...
    async def place_next(self) -> NextControl: ...
    async def shown_text(self) -> str: ...
    async def shows_choice(self, label: str, /) -> bool: ...
    async def site_of(self) -> Site: ...
    async def takes_files(self, count: int, /) -> bool: ...
    async def took_files(self, count: int, /) -> bool: ...


class StorageFunctions(Protocol):
    """Of `injected/storage.ts`."""

    async def read(self, everything: bool, written: bool, /) -> Stored: ...
    async def write(self, local: str, databases: str, /) -> None: ...


class FieldValue(TypedDict):
    key: str
    label: str
    value: str
    html: str


class View(TypedDict):
    fields: list[FieldValue]
    scrolls: list[tuple[str, float, float]]
    focus: str
    leftOut: list[tuple[str, str]]
    """Each field's label, and why."""


class ViewFunctions(Protocol):
    """Of `injected/views.ts`."""

    async def read(self) -> View: ...
    async def write(self, view: View, /) -> None: ...
    async def missing(self, view: View, /) -> View: ...
