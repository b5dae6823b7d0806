"""Routines, their runs, and the schedules that start them."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, Field, JsonValue, StringConstraints, model_validator

from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, File
from cellwright_wire.base import Name, Printable, Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.sessions import SessionOptions, Timezone

INTERRUPTED = ErrorCode("interrupted", 409)
CANCELLED = ErrorCode("cancelled", 409)
NOT_APPROVED = ErrorCode("not_approved", 403)

MAX_STEPS = 500
MAX_PARAMS = 100
PARAM_NAME = r"[^\W\d][\w-]{0,63}"

ParamName = Annotated[str, StringConstraints(strip_whitespace=True, pattern=f"^{PARAM_NAME}$")]
MAX_SENSITIVE_CHARS = 10_000
ParamValue = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
Params = Annotated[dict[ParamName, ParamValue], Field(max_length=MAX_PARAMS)]
Wording = Annotated[str, StringConstraints(max_length=2000)]
Cron = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), Printable]

RunStatus = Literal["queued", "running", "waiting", "succeeded", "failed"]
Healing = Literal["loose_name", "any_role", "text", "surroundings"]


class Surroundings(Request):
    row: Wording = Field("", description="The text of the row, card or list item that it is in.")
    form: Wording = ""
    heading: Wording = ""


class FramePlace(Request):
    url: Wording = ""
    name: Wording = ""


class Description(Request):
    """A target in terms that outlast its page."""

    role: Annotated[Name, AfterValidator(lambda role: normalize("NFKC", role).lower())]
    name: Wording = ""
    tag: Wording = ""
    sensitive: bool = Field(False, description="Only a field for a password or the like can match.")
    context: Surroundings = Field(default_factory=Surroundings)
    frames: list[FramePlace] = Field([], max_length=12, description="Those that it is in, outermost first.")


class RoutineStep(Request):
    """An action's own fields may also be given in place of `action`."""

    action: dict[str, JsonValue] = Field(description="Any action, with `{{params}}` in its text and without a `ref`.")
    target: Description | None = None
    destination: Description | None = Field(None, description="Where a drag ends.")
    tab: Name | None = Field(None, description="t1 is the tab that the run starts in, t2 the next to open.")
    optional: bool = Field(False, description="Skip it if its target is not there.")
    output: ParamName | None = Field(None, description="The name under which the run returns this step's value.")
    timeout_ms: int | None = Field(
        None, ge=1, le=MAX_TIMEOUT_MS, description=f"To find its target, and again to act ({DEFAULT_TIMEOUT_MS})."
    )

    @model_validator(mode="before")
    @classmethod
    def _lift_action(cls, value: Any) -> Any:
        if not isinstance(value, dict) or "action" in value or "type" not in value:
            return value
        own = cls.model_fields.keys() - ({"tab"} if value["type"] in ("switch_tab", "close_tab") else set())
        action = {name: field for name, field in value.items() if name not in own}
        return {name: field for name, field in value.items() if name in own} | {"action": action}


Steps = Annotated[list[RoutineStep], Field(min_length=1, max_length=MAX_STEPS)]


class RoutineOptions(Request):
    name: Name
    description: Name | None = None
    session_id: Id | None = Field(None, description="A recorded session, live or closed, whose actions to keep.")
    steps: Steps | None = None
    params: Params = Field({}, description="Each parameter's name, and its value as it was typed.")
    sensitive: list[ParamName] = Field([], max_length=MAX_PARAMS, description="Parameters to treat as passwords.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.session_id is None) == (self.steps is None):
            raise ValueError("give either session_id or steps")
        return self


class RoutineChanges(Request):
    name: Name | None = None
    description: Name | None = None
    steps: Steps | None = None
    sensitive: list[ParamName] = Field([], max_length=MAX_PARAMS, description="More parameters to treat as passwords.")


class Parameter(Reply):
    name: str
    sensitive: bool
    example: str | None = Field(None, description="As it was typed. Never kept for a sensitive one.")


class Routine(Reply):
    id: str
    name: str
    description: str | None
    version: int = Field(description="Goes up whenever its steps change.")
    params: list[Parameter]
    steps: list[RoutineStep]
    created_at: datetime
    updated_at: datetime


class RunOptions(Request):
    params: Params = {}
    session_id: Id | None = Field(None, description="A running session to act in, which stays open.")
    session: SessionOptions | None = Field(None, description="For a session of the run's own, which it closes.")

    @model_validator(mode="after")
    def _one_session(self) -> Self:
        if self.session_id is not None and self.session is not None:
            raise ValueError("give session_id or session, not both")
        return self


class Healed(Reply):
    how: Healing
    was: str
    now: str


class StepReport(Reply):
    index: int = Field(description="Its place in the routine's steps, from 0.")
    type: str
    status: Literal["succeeded", "skipped", "failed", "waiting"]
    seq: int | None = Field(None, description="The action's number in the session's recording.")
    healed: list[Healed] = []


class RunFailure(Reply):
    code: str
    message: str
    step: int | None = None


class Run(Reply):
    id: str
    routine_id: str
    routine_version: int
    schedule_id: str | None
    status: RunStatus = Field(description="`waiting` is for a reviewer's decision on `approval_id`.")
    params: dict[str, str | None] = Field(description="A sensitive one is null.")
    session_id: str | None
    approval_id: str | None = None
    steps: list[StepReport] = []
    outputs: dict[str, JsonValue] = {}
    downloads: list[File] = Field([], description="Their bytes are among the session's files.")
    url: str | None = Field(None, description="Of the page after the last step.")
    error: RunFailure | None = None
    started_by: str
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None


class ScheduleOptions(Request):
    routine_id: Id
    cron: Cron = Field(description="Five fields, such as `30 6 * * mon-fri`, or `@daily` and the like.")
    timezone: Timezone = "UTC"
    name: Name | None = None
    params: Params = {}
    session: SessionOptions | None = None
    enabled: bool = True


class ScheduleChanges(Request):
    cron: Cron | None = None
    timezone: Timezone | None = None
    name: Name | None = None
    params: Params = Field({}, description="Those left out stay as they are.")
    session: SessionOptions | None = None
    enabled: bool | None = None


class Schedule(Reply):
    id: str
    routine_id: str
    name: str | None
    cron: str
    timezone: str
    params: dict[str, str | None] = Field(description="A sensitive one is null.")
    session: SessionOptions = Field(description="Without a proxy's login.")
    enabled: bool
    disabled_reason: str | None
    runs_as: str = Field(description="The key or the person that last set it up.")
    next_run_at: datetime | None
    last_run_id: str | None
    last_skipped_at: datetime | None = Field(description="The last tick at which the run before had not ended.")
    created_at: datetime
