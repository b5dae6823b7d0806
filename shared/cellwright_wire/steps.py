"""A routine's steps: what each acts on, what it must bring about, and the blocks that hold other steps."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field, JsonValue, StringConstraints, model_validator

from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, details_of
from cellwright_wire.base import Name, Request

MAX_STEPS = 500
PARAM_NAME = r"[^\W\d][\w-]{0,63}"

ParamName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=f"^{PARAM_NAME}$")]
Wording = Annotated[str, StringConstraints(max_length=2000)]
Wordings = Annotated[list[Wording], Field(max_length=40)]
Pattern = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
Healing = Literal["loose_name", "any_role", "text", "surroundings", "same_control"]


class Surroundings(Request):
    row: Wording = Field("", description="The text of the row, card or list item that it is in.")
    form: Wording = ""
    heading: Wording = ""


class FramePlace(Request):
    url: Wording = ""
    name: Wording = ""


class Evidence(Request):
    """What told a recorded target from its look-alikes."""

    id: Wording = ""
    name: Wording = Field("", description="Its name attribute.")
    value: Wording = Field("", description="What a button, a radio button or a checkbox sends.")
    test_id: Wording = ""
    address: Wording = Field("", description="Where it leads, or where its form is sent.")
    form_id: Wording = ""
    fields: Wordings = Field([], description="The name attributes of its form's fields.")
    groups: Wordings = Field([], description="The names of the forms, dialogs and regions around it.")
    title: Wording = Field("", description="The h1 over it.")
    icon: Wording = Field("", description="A digest of what is drawn on it, if it has no name.")
    classes: Wordings = []
    label: Wording = Field("", description="For a value to read: its column's head, or the text before it.")
    cells: Wordings = Field([], description="The separate texts of its row.")
    namesakes: int = Field(0, ge=0, le=10**6, description="How many others on its page had its name.")
    twins: int = Field(0, ge=0, le=10**6, description="How many of those nothing told it from.")
    numbered_rows: bool = Field(False, description="Only numbers told its row from another.")


class Description(Request):
    """A target in terms that outlast its page."""

    role: Annotated[Name, AfterValidator(lambda role: normalize("NFKC", role).lower())]
    name: Wording = ""
    tag: Wording = ""
    sensitive: bool = Field(False, description="Only a field for a password or the like can match.")
    context: Surroundings = Field(default_factory=Surroundings)
    frames: list[FramePlace] = Field([], max_length=12, description="Those that it is in, outermost first.")
    evidence: Evidence | None = None

    @property
    def in_words(self) -> str:
        name = self.name or (self.evidence and (self.evidence.label or self.evidence.name or self.evidence.id))
        return f'{self.role} "{name}"' if name else self.role


class StepCheck(Request):
    """Something that must hold after a step. In `text`, `#` stands for a number or a date, and `*` for any words."""

    kind: Literal["page", "load", "heading", "dialog", "message", "text", "element", "download", "no_error"]
    text: Pattern | None = None
    url: Pattern | None = Field(None, description="For `page`: its path, with `*` for any part, or its whole address.")
    status: int | None = Field(None, ge=100, le=999, description="For `page`.")
    target: Description | None = Field(None, description="For `element`.")
    gone: bool = Field(False, description="It must not be there.")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        takes = {"page": {"url", "status"}, "element": {"target"}, "load": set(), "download": set(), "no_error": set()}
        allowed = takes.get(self.kind, {"text"})
        given = {name for name in ("text", "url", "status", "target") if getattr(self, name) is not None}
        if given - allowed or (allowed and not given) or (self.gone and not allowed):
            raise ValueError(f"a check of kind {self.kind} takes {' or '.join(sorted(allowed)) or 'no other field'}")
        return self

    @property
    def in_words(self) -> str:
        plain = {"load": "the page loads anew", "download": "a download begins", "no_error": "no new error is shown"}
        if self.kind == "page":
            where = [f"at {self.url}"] * bool(self.url) + [f"of status {self.status}"] * bool(self.status)
            return f"the page is {'not ' * self.gone}{', '.join(where)}"
        subject = self.target.in_words if self.target else f'{self.kind} "{self.text}"'
        return plain.get(self.kind) or f"the {subject} is {'gone' if self.gone else 'shown'}"


class Condition(Request):
    """The action of an `assert` or an `if`. These fields and the step's `target` are short for checks."""

    type: Literal["assert", "if"]
    text: Pattern | None = None
    text_gone: Pattern | None = None
    url: Pattern | None = None


class ForEach(Request):
    type: Literal["for_each"]
    items: ParamName = Field(description="The output of an earlier `extract` of rows, or else a list parameter.")
    variable: ParamName = Field("item", alias="as")
    on_error: Literal["continue", "stop"] = "continue"


class RoutineStep(Request):
    """An action's own fields may also be given in place of `action`."""

    action: dict[str, JsonValue] = Field(
        description="Any action, with `{{params}}` in its text and without a `ref`. Or `assert`, `if` or `for_each`."
    )
    target: Description | None = None
    destination: Description | None = Field(None, description="Where a drag ends.")
    tab: Name | None = Field(None, description="t1 is the tab that the run starts in, t2 the next to open.")
    optional: bool = Field(False, description="Skip it if its target is not there.")
    output: ParamName | None = Field(None, description="The name under which the run returns this step's value.")
    timeout_ms: int | None = Field(
        None,
        ge=1,
        le=MAX_TIMEOUT_MS,
        description=f"To find its target, again to act ({DEFAULT_TIMEOUT_MS}), and again for its checks.",
    )
    checks: list[StepCheck] = Field(
        [], max_length=20, description="What must be true after the step, or the run fails."
    )
    heal: Literal["never", "safe", "loose"] = Field(
        "safe", description="How much its target may have changed since it was recorded."
    )
    steps: list["RoutineStep"] = Field(
        [], max_length=MAX_STEPS, description="The steps inside an `if` or a `for_each`."
    )
    picture_url: Annotated[str, StringConstraints(pattern=r"^/v1/sessions/\w+/steps/\d+/picture$")] | None = Field(
        None, description="The page after it was recorded, for as long as that recording is kept."
    )

    @model_validator(mode="before")
    @classmethod
    def _lift_action(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "action" in value or "type" not in value:
            return value
        own = cls.model_fields.keys() - ({"tab"} if value["type"] in ("switch_tab", "close_tab") else set())
        action = {name: field for name, field in value.items() if name not in own}
        return {name: field for name, field in value.items() if name in own} | {"action": action}

    @property
    def kind(self) -> str:
        return str(self.action.get("type"))

    @property
    def loop(self) -> ForEach:
        return ForEach.model_validate(self.action)

    @property
    def conditions(self) -> list[StepCheck]:
        """Of an `assert` or an `if`."""
        short = Condition.model_validate(self.action)
        return [
            *([StepCheck(kind="element", target=self.target)] if self.target else []),
            *([StepCheck(kind="text", text=short.text)] if short.text else []),
            *([StepCheck(kind="text", text=short.text_gone, gone=True)] if short.text_gone else []),
            *([StepCheck(kind="page", url=short.url)] if short.url else []),
            *self.checks,
        ]

    @property
    def in_words(self) -> str:
        """As in: fill textbox "Name" "Ada"."""
        if self.kind == "for_each":
            return f"for each {self.loop.variable} in {self.loop.items}"
        if self.kind in ("assert", "if"):
            return f"{self.kind} {' and '.join(check.in_words for check in self.conditions)}"
        subject = self.target.in_words if self.target else self.action.get("selector")
        details = (", ".join(map(str, one)) if isinstance(one, list) else str(one) for one in details_of(self.action))
        return " ".join([self.kind, *([str(subject)] if subject else []), *(f'"{one[:120]}"' for one in details)])


def every_step(steps: Iterable[RoutineStep]) -> Iterator[RoutineStep]:
    """In the order in which they are numbered: each block, and then the steps in it."""
    for step in steps:
        yield step
        yield from every_step(step.steps)
