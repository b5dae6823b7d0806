"""The actions of a session, as a batch or one at a time."""

import builtins
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack, cast

from pydantic import JsonValue

from cellwright._async.files import AsyncFiles
from cellwright._async.handoffs import send_batch
from cellwright._async.transport import as_json, build
from cellwright.errors import ActionError
from cellwright.targets import Where, target
from cellwright_wire import actions as models
from cellwright_wire.actions import Action, Batch, Button
from cellwright_wire.ids import is_id
from cellwright_wire.results import File, Step


class StepOptions(TypedDict, total=False):
    snapshot: Literal["view", "diff", "none"]
    screenshot: bool
    tab: str | None
    timeout_ms: int | None


class AsyncActions(AsyncFiles):
    handoff_wait_s: float | None = None
    """How long an action waits for a person to hand back. None is for as long as they have control."""

    async def act(self, actions: Sequence[Action | Mapping[str, Any]], **options: Unpack[StepOptions]) -> Step:
        """Runs a batch, which stops at its first failure. It does not raise for that: look at `ok`."""
        batch = build(Batch, {"actions": list(actions), **options})
        return await send_batch(self._transport, f"{self.path}/actions", as_json(batch), self.handoff_wait_s)

    async def navigate(self, url: str, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.Navigate, options, url=url)

    async def back(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.History, options, type="back")

    async def forward(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.History, options, type="forward")

    async def reload(self, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.History, options, type="reload")

    async def click(
        self,
        where: Where,
        *,
        button: Button = "left",
        count: int = 1,
        modifiers: Sequence[str] = (),
        **options: Unpack[StepOptions],
    ) -> Step:
        return await self._one(models.Click, options, **target(where), button=button, count=count, modifiers=modifiers)

    async def hover(self, where: Where, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.Hover, options, **target(where))

    async def fill(self, where: Where, text: str, **options: Unpack[StepOptions]) -> Step:
        """Replaces what the field holds."""
        return await self._one(models.Fill, options, **target(where), text=text)

    async def type(self, text: str, where: Where | None = None, **options: Unpack[StepOptions]) -> Step:
        """Types key by key, into `where` or whatever has the focus."""
        return await self._one(models.Type, options, **target(where), text=text)

    async def insert_text(self, text: str, where: Where | None = None, **options: Unpack[StepOptions]) -> Step:
        """Enters the text as it is, at the caret, with no keys."""
        return await self._one(models.InsertText, options, **target(where), text=text)

    async def clipboard(self, text: str | None = None) -> str:
        """What the session's clipboard holds, after setting it to `text` if that is given."""
        value = (await self._one(models.Clipboard, {"snapshot": "none"}, text=text)).results[0].value
        return str(value["text"]) if isinstance(value, dict) else text or ""

    async def authenticate(self, credential: str, **options: Unpack[StepOptions]) -> Step:
        """Answers the page's HTTP Basic or Digest challenge from the vault."""
        return await self._one(models.Authenticate, options, credential=credential)

    async def press(self, key: str, where: Where | None = None, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.Key, options, type="press", **target(where), key=key)

    async def select(self, where: Where, *choices: str, **options: Unpack[StepOptions]) -> Step:
        """Chooses options by label or by value."""
        return await self._one(models.Select, options, **target(where), options=choices)

    async def check(self, where: Where, checked: bool = True, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.Check, options, **target(where), checked=checked)

    async def scroll(
        self, where: Where | None = None, *, dx: float = 0, dy: float = 0, **options: Unpack[StepOptions]
    ) -> Step:
        return await self._one(models.Scroll, options, **target(where), dx=dx, dy=dy)

    async def drag(self, source: Where, to: Where, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.Drag, options, source=target(source), to=target(to))

    async def upload(self, where: Where, *files: str | Path | File, **options: Unpack[StepOptions]) -> Step:
        """Gives files to an input, a button that opens a chooser, or a drop zone. Each is a local path, or a file."""
        ids = []
        for file in files:
            if isinstance(file, File):
                ids.append(file.id)
            else:
                ids.append(file if isinstance(file, str) and is_id(file) else (await self.add_file(file)).id)
        return await self._one(models.Upload, options, **target(where), files=ids)

    async def wait(
        self,
        *,
        text: str | None = None,
        text_gone: str | None = None,
        selector: str | None = None,
        url: str | None = None,
        download: bool | None = None,
        ms: int | None = None,
        **options: Unpack[StepOptions],
    ) -> Step:
        """Waits for one condition."""
        return await self._one(
            models.Wait, options, text=text, text_gone=text_gone, selector=selector, url=url, download=download, ms=ms
        )

    async def evaluate(self, expression: str, **options: Unpack[StepOptions]) -> JsonValue:
        step = await self._one(models.Evaluate, {"snapshot": "none", **options}, expression=expression)
        return step.results[0].value

    async def extract(
        self,
        where: Where | None = None,
        *,
        rows: bool = False,
        fields: Mapping[str, str] | None = None,
        next: Where | None = None,
        max_rows: int | None = None,
        cursor: str | None = None,
        **options: Unpack[StepOptions],
    ) -> dict[str, Any]:
        """An element's `text`, or a list's `rows` and whether they are `complete`. It runs no script of yours."""
        given = {"rows": rows, "fields": fields, "next": target(next) or None, "max_rows": max_rows, "cursor": cursor}
        patient: StepOptions = {"snapshot": "none", "timeout_ms": models.MAX_TIMEOUT_MS, **options}
        step = await self._one(models.ExtractData, patient, **target(where), **given)
        return cast(dict[str, Any], step.results[0].value)

    async def answer_dialog(self, accept: bool = True, text: str | None = None, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.AnswerDialog, options, accept=accept, text=text)

    async def new_tab(self, url: str = "about:blank", **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.NewTab, options, url=url)

    async def switch_tab(self, tab: str) -> Step:
        return await self._one(models.SwitchTab, {}, tab=tab)

    async def close_tab(self, tab: str | None = None) -> Step:
        return await self._one(models.CloseTab, {}, tab=tab)

    async def set_viewport(self, width: int, height: int, **options: Unpack[StepOptions]) -> Step:
        return await self._one(models.SetViewport, options, width=width, height=height)

    async def fill_credential(self, where: Where, credential: str, field: str, **options: Unpack[StepOptions]) -> Step:
        """Fills in a value from the vault, which the caller never sees."""
        return await self._one(models.FillCredential, options, **target(where), credential=credential, field=field)

    async def _one(self, model: builtins.type[models.BaseAction], options: StepOptions, /, **fields: Any) -> Step:
        step = await self.act([cast(Action, build(model, fields))], **options)
        if step.failure:
            raise ActionError(step)
        return step
