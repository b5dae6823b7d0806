"""Routines, their runs, and the schedules that start them."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, StringConstraints, model_validator

from cellwright_wire.base import Name, Printable, Reply, Request
from cellwright_wire.changes import Changes
from cellwright_wire.devices import Device
from cellwright_wire.errors import ErrorCode
from cellwright_wire.policy import Policy
from cellwright_wire.results import File
from cellwright_wire.sessions import Locale, ProfileUse, SessionOptions, Timezone, Viewport
from cellwright_wire.steps import MAX_STEPS, Healing, ParamName, RoutineStep

INTERRUPTED = ErrorCode("interrupted", 409)
CANCELLED = ErrorCode("cancelled", 409)
NOT_APPROVED = ErrorCode("not_approved", 403)
CHECK_FAILED = ErrorCode("check_failed", 422)

MAX_PARAMS = 100
MAX_ITEMS = 1000
MAX_SENSITIVE_CHARS = 10_000

ParamValue = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
Examples = Annotated[dict[ParamName, ParamValue], Field(max_length=MAX_PARAMS)]
Items = Annotated[list[ParamValue | dict[Name, ParamValue]], Field(max_length=MAX_ITEMS)]
Params = Annotated[dict[ParamName, ParamValue | Items], Field(max_length=MAX_PARAMS)]
Value = str | list[str | dict[str, str]]
Cron = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Id = Annotated[str, StringConstraints(strip_whitespace=True, max_length=100), Printable]
Steps = Annotated[list[RoutineStep], Field(min_length=1, max_length=MAX_STEPS)]

RunStatus = Literal["queued", "running", "waiting", "succeeded", "failed"]


class RunDefaults(Request):
    """What a routine's runs open their sessions with. A run may give others, but can only tighten the policy."""

    profile: ProfileUse | None = None
    policy: Policy = Field(default_factory=Policy)
    viewport: Viewport = Field(default_factory=Viewport)
    locale: Locale | None = None
    timezone: Timezone | None = None
    device: Device | None = None


class Teaching(Request):
    recording: bool = Field(False, description="Whether the clicks and typing of the person in control become steps.")
    read: Literal["text", "rows"] | None = Field(None, description="Their next click picks a value to return.")


class RoutineOptions(Request):
    name: Name
    description: Name | None = None
    session_id: Id | None = Field(None, description="A recorded session, live or closed, whose actions to keep.")
    steps: Steps | None = None
    params: Examples = Field({}, description="Each parameter's name, and its value as it was typed.")
    for_each: ParamName | None = Field(None, description="A parameter to take a list for, and to repeat the steps of.")
    credential: Name | None = Field(None, description="Fill the login that was typed from this vault credential.")
    session: RunDefaults | None = Field(
        None, description="Session options for its runs. Default: the recorded session's."
    )
    sensitive: list[ParamName] = Field([], max_length=MAX_PARAMS, description="Parameters to treat as passwords.")

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.session_id is None) == (self.steps is None):
            raise ValueError("give either session_id or steps")
        if self.credential and self.steps:
            raise ValueError("credential is for a recorded session. In steps, use fill_credential.")
        return self


class RoutineChanges(Changes):
    name: Name | None = None
    description: Name | None = None
    steps: Steps | None = None
    sensitive: list[ParamName] = Field([], max_length=MAX_PARAMS, description="More parameters to treat as passwords.")
    session: RunDefaults | None = None
    version: int | None = Field(
        None, description="The version that you edited. If there is a newer one, the reply is 409."
    )


class Repair(Request):
    keep_rest: bool = Field(False, description="Replace only the step that failed, and keep those after it.")


class Parameter(Reply):
    name: str
    sensitive: bool
    is_list: bool = Field(False, description="Whether it is a list, which a `for_each` goes through.")
    example: str | None = Field(
        None, description="The value that was typed. It is never kept for a sensitive parameter."
    )


class Routine(Reply):
    id: str
    name: str
    description: str | None
    version: int = Field(description="Goes up whenever its steps or its `session` change.")
    params: list[Parameter]
    steps: list[RoutineStep]
    session: RunDefaults = Field(default_factory=RunDefaults)
    warnings: list[str] = Field([], description="What may go wrong in a run, as of when its steps were saved.")
    created_at: datetime
    updated_at: datetime


class RoutineVersion(Reply):
    version: int
    steps: list[RoutineStep]
    saved_at: datetime


class RunOptions(Request):
    params: Params = {}
    session_id: Id | None = Field(None, description="A running session to act in, which stays open.")
    session: SessionOptions | None = Field(
        None, description="Options for a new session, which the run closes when it ends."
    )
    keep_open: bool = Field(False, description="If it fails, leave its session open, to finish the job there.")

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
    index: int = Field(description="Its place in the routine's steps, from 0. A block comes just before its own.")
    item: int | None = Field(None, description="Inside a `for_each`: which item it was for, from 0.")
    description: str = Field("", description="The step in words.")
    type: str
    status: Literal["succeeded", "skipped", "failed", "waiting"]
    seq: int | None = Field(None, description="The action's number in the session's recording.")
    healed: list[Healed] = []


class RunFailure(Reply):
    code: str
    message: str
    step: int | None = None
    description: str | None = Field(None, description="The step in words.")
    snapshot: str | None = Field(None, description="A snapshot of the page when the step failed.")
    picture_url: str | None = Field(None, description="The path of a JPEG of that page.")


class ItemReport(Reply):
    step: int = Field(description="The index of its `for_each`.")
    index: int
    value: JsonValue = Field(description="Null if it is sensitive.")
    status: Literal["running", "succeeded", "failed"] = "running"
    outputs: dict[str, JsonValue] = {}
    downloads: list[str] = Field([], description="The ids of its files among the run's.")
    error: RunFailure | None = None


class Run(Reply):
    id: str
    routine_id: str
    routine_version: int
    schedule_id: str | None
    status: RunStatus = Field(description="`waiting` is for a reviewer's decision on `approval_id`.")
    healed: bool = Field(False, description="Whether a step took a target that was not quite as recorded.")
    params: dict[str, Value | None] = Field(description="The values that it was given. A sensitive one is null.")
    session_id: str | None
    approval_id: str | None = None
    steps: list[StepReport] = []
    items: list[ItemReport] = []
    outputs: dict[str, JsonValue] = {}
    downloads: list[File] = Field([], description="What it downloaded. Fetch the bytes from the session's files.")
    url: str | None = Field(None, description="The address of the page after the last step.")
    error: RunFailure | None = None
    started_by: str
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @model_validator(mode="after")
    def _note_healing(self) -> Self:
        self.healed |= any(step.healed for step in self.steps)
        return self


class Timing(Request):
    cron: Cron = Field(description="Five fields, such as `30 6 * * mon-fri`, or `@daily` and the like.")
    timezone: Timezone = "UTC"


class Ticks(Reply):
    times: list[datetime]
    timezone: str


class ScheduleOptions(Timing):
    routine_id: Id
    name: Name | None = None
    params: Params = {}
    session: SessionOptions | None = None
    enabled: bool = True


class ScheduleChanges(Changes):
    cron: Cron | None = None
    timezone: Timezone | None = None
    name: Name | None = None
    params: Params = Field({}, description="Values to change. Those left out stay as they are.")
    session: SessionOptions | None = None
    profile: ProfileUse | None = Field(None, description="The profile for its runs. Null means the routine's own.")
    enabled: bool | None = None


class Schedule(Reply):
    id: str
    routine_id: str
    name: str | None
    cron: str
    timezone: str
    params: dict[str, Value | None] = Field(description="The values that it was given. A sensitive one is null.")
    session: SessionOptions = Field(description="The session options for its runs, without a proxy's login.")
    enabled: bool
    disabled_reason: str | None
    runs_as: str = Field(description="The key or the person that last set it up.")
    next_run_at: datetime | None
    last_run_id: str | None
    last_skipped_at: datetime | None = Field(
        description="When a run was last skipped, because the one before had not ended."
    )
    skipped_ticks: int = Field(0, description="How many runs have been skipped in that way.")
    created_at: datetime
