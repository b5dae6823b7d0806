"""The actions, and a batch of them. REST, MCP, the SDKs and the CLI all derive from these."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self, get_args

from pydantic import Field, StringConstraints, model_validator

from cellwright_wire.base import ModelWritten, Name, Url
from cellwright_wire.sessions import Viewport

DEFAULT_MAX_PAGES = 100
MAX_VALUE_CHARS = 8_000_000
MAX_UPLOAD_BYTES = 2**30
MAX_SESSION_FILE_BYTES = 4 * 2**30
MAX_FILES = 1000
MAX_BATCH = 100
MAX_TEXT_CHARS = 1_000_000
DEFAULT_TIMEOUT_MS = 30_000
MAX_TIMEOUT_MS = 110_000  # Cloudflare gives up on an origin after 120 s.

Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_CHARS)]
Short = Annotated[str, StringConstraints(min_length=1, max_length=10_000)]
Coordinate = Annotated[float, Field(allow_inf_nan=False, ge=-1e7, le=1e7)]
Button = Literal["left", "middle", "right"]


class BaseAction(ModelWritten):
    """Each action states here how the node must treat it. Its handler, in the node, does the rest."""

    needs_page: ClassVar[bool] = True
    """It needs the page to answer, so a dialog, a crash or a close cuts it short. The others act on a whole tab."""
    only_looks: ClassVar[bool] = False
    """It changes nothing on a site, so no approvals policy holds it."""
    skips_queue: ClassVar[bool] = False
    """It is how a stuck action is freed, so at the head of a batch it never waits for its turn."""
    may_take_long: ClassVar[bool] = False
    """Its timing out does not mean that the page has hung."""
    chooses_tab: ClassVar[bool] = False
    """It picks its own tab, so a routine's step names none."""
    details: ClassVar[tuple[str, ...]] = ()
    """The fields that a description of it shows, besides its target."""

    @property
    def targets(self) -> list["Target"]:
        """The elements that it is aimed at. The first decides its tab."""
        return [self] if isinstance(self, Target) else []

    @property
    def fills(self) -> list["FillCredential"]:
        """What it asks of the vault, which then decides whether it needs an approval."""
        return [self] if isinstance(self, FillCredential) else []

    @property
    def without_typing(self) -> dict[str, str]:
        """What is recorded in place of its fields, when what it types may be a password."""
        return {}


Wording = Annotated[str, StringConstraints(max_length=2000)]


class TargetContext(ModelWritten):
    row: Wording = Field("", description="The whole text of its row, card or item, or of one cell of that.")
    form: Wording = Field("", description="The name of its form, fieldset or dialog.")
    heading: Wording = Field("", description="The heading that it is under.")


class NamedTarget(ModelWritten):
    """It must match exactly, and is waited for."""

    role: Annotated[Name, StringConstraints(to_lower=True)]
    name: Wording = ""
    context: TargetContext | Wording | None = Field(None, description="A text may be any of the three.")


class Target(ModelWritten):
    """A `ref` from a snapshot, a `target` by role and name, a CSS `selector`, or `x` and `y` in the viewport."""

    optional: ClassVar[bool] = False

    ref: Short | None = None
    target: NamedTarget | None = None
    selector: Short | None = None
    x: Coordinate | None = None
    y: Coordinate | None = None

    @property
    def has_target(self) -> bool:
        return (self.ref, self.target, self.selector, self.x) != (None, None, None, None)

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both x and y")
        given = sum(part is not None for part in (self.ref, self.target, self.selector, self.x))
        if given > 1 or (given == 0 and not self.optional):
            raise ValueError("give one target: ref, target, selector, or x and y")
        return self


class OptionalTarget(Target):
    optional = True


class Navigate(BaseAction):
    needs_page = False
    details = ("url",)

    type: Literal["navigate"] = "navigate"
    url: Url


class History(BaseAction):
    needs_page = False

    type: Literal["back", "forward", "reload"]


class Click(BaseAction, Target):
    type: Literal["click"] = "click"
    button: Button = "left"
    count: int = Field(1, ge=1, le=3)
    modifiers: list[Name] = Field([], max_length=4)


class Hover(BaseAction, Target):
    only_looks = True

    type: Literal["hover"] = "hover"
    modifiers: list[Name] = Field([], max_length=4)


class Fill(BaseAction, Target):
    details = ("text",)

    type: Literal["fill"] = "fill"
    text: Text

    @property
    def without_typing(self) -> dict[str, str]:
        return {"text": ""}


class Type(BaseAction, OptionalTarget):
    details = ("text",)

    type: Literal["type"] = "type"
    text: Annotated[str, StringConstraints(max_length=10_000)]

    @property
    def without_typing(self) -> dict[str, str]:
        return {"text": ""}


class InsertText(BaseAction, OptionalTarget):
    details = ("text",)

    type: Literal["insert_text"] = "insert_text"
    text: Text

    @property
    def without_typing(self) -> dict[str, str]:
        return {"text": ""}


class Clipboard(BaseAction):
    """Sets the session's clipboard to `text`, or with none gives what it holds."""

    needs_page = False
    only_looks = True

    type: Literal["clipboard"] = "clipboard"
    text: Text | None = None

    @property
    def without_typing(self) -> dict[str, str]:
        return {} if self.text is None else {"text": ""}


class MouseButton(BaseAction, OptionalTarget):
    type: Literal["mouse_down", "mouse_up"]
    button: Button = "left"


class Key(BaseAction, OptionalTarget):
    details = ("key",)

    type: Literal["press", "key_down", "key_up"]
    key: Annotated[str, StringConstraints(min_length=1, max_length=100)]

    @property
    def without_typing(self) -> dict[str, str]:
        return {} if self.key.lower() in ("enter", "return", "tab", "escape") else {"key": "Unidentified"}


class SetViewport(BaseAction, Viewport):
    only_looks = True

    type: Literal["set_viewport"] = "set_viewport"


class Select(BaseAction, Target):
    details = ("options",)

    type: Literal["select"] = "select"
    options: list[Text] = Field(max_length=1000)


class Check(BaseAction, Target):
    type: Literal["check"] = "check"
    checked: bool = True


class Scroll(BaseAction, OptionalTarget):
    only_looks = True

    type: Literal["scroll"] = "scroll"
    dx: Coordinate = 0
    dy: Coordinate = 0


class Drag(BaseAction):
    type: Literal["drag"] = "drag"
    source: Target = Field(alias="from")
    to: Target

    @property
    def targets(self) -> list[Target]:
        return [self.source, self.to]


class Upload(BaseAction, Target):
    type: Literal["upload"] = "upload"
    files: list[Short] = Field(max_length=100)


class Wait(BaseAction):
    only_looks = may_take_long = True
    details = ("text", "url")

    type: Literal["wait"] = "wait"
    text: Short | None = None
    text_gone: Short | None = None
    selector: Short | None = None
    url: Short | None = None
    download: bool | None = None
    ms: int | None = Field(None, ge=0, le=MAX_TIMEOUT_MS)

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        conditions = (self.text, self.text_gone, self.selector, self.url, self.download or None, self.ms)
        if sum(condition is not None for condition in conditions) != 1:
            raise ValueError("give one of text, text_gone, selector, url, download or ms")
        return self


class Evaluate(BaseAction):
    may_take_long = True
    details = ("expression",)

    type: Literal["evaluate"] = "evaluate"
    expression: Text


class ExtractData(BaseAction, OptionalTarget):
    only_looks = may_take_long = True  # Each click on `next` is judged when it comes.

    type: Literal["extract"] = "extract"
    rows: bool = False
    fields: dict[Name, Short] | None = Field(None, min_length=1, max_length=200)
    next: Target | None = None
    max_rows: int = Field(10_000, ge=1, le=100_000)
    cursor: Name | None = None

    @property
    def wants_rows(self) -> bool:
        return bool(self.rows or self.fields or self.next or self.cursor)

    @property
    def targets(self) -> list[Target]:
        """One that goes on from a cursor has none, since its refs may be from an earlier page."""
        return [] if self.cursor else [self, *([self.next] if self.next else [])]


class AnswerDialog(BaseAction):
    needs_page = False
    skips_queue = chooses_tab = True
    details = ("text",)

    type: Literal["dialog"] = "dialog"
    accept: bool = True
    text: Text | None = None


class NewTab(BaseAction):
    needs_page = False
    chooses_tab = True
    details = ("url",)

    type: Literal["new_tab"] = "new_tab"
    url: Url = "about:blank"


class SwitchTab(BaseAction):
    needs_page = False
    only_looks = chooses_tab = True
    details = ("tab",)

    type: Literal["switch_tab"] = "switch_tab"
    tab: Name


class CloseTab(BaseAction):
    needs_page = False
    only_looks = skips_queue = True
    details = ("tab",)

    type: Literal["close_tab"] = "close_tab"
    tab: Name | None = None


class FillCredential(BaseAction, Target):
    details = ("credential", "field")

    type: Literal["fill_credential"] = "fill_credential"
    credential: Name
    field: Name


class Authenticate(BaseAction):
    """Answers the page's HTTP Basic or Digest challenge with a credential's username and password."""

    details = ("credential",)

    type: Literal["authenticate"] = "authenticate"
    credential: Name

    @property
    def fills(self) -> list[FillCredential]:
        return [
            FillCredential(credential=self.credential, field=name, selector="html") for name in ("username", "password")
        ]


Action = Annotated[
    Navigate
    | History
    | Click
    | Hover
    | Fill
    | Type
    | InsertText
    | Clipboard
    | Authenticate
    | MouseButton
    | Key
    | SetViewport
    | Select
    | Check
    | Scroll
    | Drag
    | Upload
    | Wait
    | Evaluate
    | ExtractData
    | AnswerDialog
    | NewTab
    | SwitchTab
    | CloseTab
    | FillCredential,
    Field(discriminator="type"),
]


ACTION_MODELS: dict[str, type[BaseAction]] = {
    name: model for model in get_args(get_args(Action)[0]) for name in get_args(model.__annotations__["type"])
}
"""By each value that `type` can have."""


def details_of(action: Mapping[str, Any]) -> list[Any]:
    """The values that a description of a recorded action shows."""
    model = ACTION_MODELS.get(action.get("type", ""), BaseAction)
    return [action[name] for name in model.details if action.get(name)]


class Batch(ModelWritten):
    actions: list[Action] = Field(max_length=MAX_BATCH)
    snapshot: Literal["view", "diff", "none"] = "view"
    screenshot: bool = False
    tab: Name | None = None
    timeout_ms: int = Field(
        DEFAULT_TIMEOUT_MS, ge=1, le=MAX_TIMEOUT_MS, description="The time limit for the whole batch."
    )
