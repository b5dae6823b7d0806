"""A run's way through its steps and blocks: which step is next, for which item, and where its output goes."""

from collections.abc import Callable
from typing import Any, cast

from pydantic import JsonValue
from pydantic_core import to_json

from cellwright_core.domains.routines.runs import Orders, RunRow
from cellwright_core.domains.routines.templates import item_values, render_step
from cellwright_wire.errors import INVALID_REQUEST, TOO_LARGE, ErrorCode
from cellwright_wire.routines import MAX_ITEMS, ItemReport, RunFailure, StepReport
from cellwright_wire.steps import RoutineStep, every_step

INCOMPLETE = ErrorCode("incomplete", 422)

MAX_OUTPUT_BYTES = 2**20
_MAX_REPORTS = 1000


class Course:
    """All that it knows is in the run's row, so another worker can make one and go on."""

    def __init__(self, run: RunRow, orders: Orders, hide: Callable[[Any], Any]) -> None:
        self._run, self._params, self._hide = run, orders.options.params, hide
        self._steps = list(every_step(orders.steps))
        if run.progress.at is None and run.steps:
            run.progress.at = run.steps[-1].index

    @property
    def step(self) -> RoutineStep:
        return self._steps[self._at]

    @property
    def values(self) -> dict[str, str]:
        values = {name: value for name, value in self._params.items() if isinstance(value, str)}
        if item := self._item:
            values |= item_values(self._steps[item.step], self._items_of(item.step)[item.index])
        return values

    @property
    def is_over(self) -> bool:
        return self._at >= len(self._steps) and not self._item

    @property
    def is_at_end_of_item(self) -> bool:
        return self._item is not None and self._at >= self._end_of(self._item.step)

    @property
    def may_skip_item(self) -> bool:
        return self._item is not None and self._steps[self._item.step].loop.on_error == "continue"

    @property
    def files_of_items(self) -> list[str]:
        return [file for item in self._run.items for file in item.downloads]

    def begin_step(self) -> tuple[RoutineStep, dict[str, str], StepReport]:
        item, step, values = self._item, self.step, self.values
        report = StepReport(index=self._at, item=item.index if item else None, type=step.kind, status="failed")
        report.description = step.in_words[:300]
        self._run.steps.append(report)
        if step.kind not in ("if", "assert"):
            report.description = self._hide(render_step(step, self._hide(values)).in_words)[:300].replace("\0", "")
        return step, values, report

    def move_on(self, *, into_block: bool = False) -> None:
        self._run.progress.at = self._at + 1 if into_block else self._end_of(self._at)

    def begin_loop(self) -> None:
        if len(self._items_of(self._at)) > MAX_ITEMS:
            raise TOO_LARGE(f"A for_each may have {MAX_ITEMS:,} items.")
        self._begin_item(self._at, 0)

    def end_item(self, failure: RunFailure | None) -> None:
        if item := self.abandon_item(failure):
            if len(self._run.steps) > _MAX_REPORTS:  # Each save writes them all, so the uneventful ones go.
                *earlier, last = self._run.steps
                self._run.steps = [*(s for s in earlier if s.item is None or s.healed or s.status == "failed"), last]
            self._begin_item(item.step, item.index + 1)

    def abandon_item(self, failure: RunFailure | None) -> ItemReport | None:
        if item := self._item:
            item.status = "failed" if failure else "succeeded"
            item.error = failure and failure.model_copy()
            item.downloads = [file.id for file in self._run.downloads[self._run.progress.downloads_before_item :]]
        return item

    def failure_of_items(self) -> RunFailure | None:
        failed = [(item, item.error) for item in self._run.items if item.error]
        if not failed:
            return None
        item, first = failed[0]
        count = f"{len(failed)} of {len(self._run.items)} items failed."
        return first.model_copy(update={"message": f"{count} Item {item.index + 1}: {first.message}"})

    def keep_output(self, value: JsonValue) -> None:
        step, run = self.step, self._run
        if not step.output:
            return
        if step.kind == "extract" and isinstance(value, dict):
            rows, limit = value.get("rows"), step.action.get("max_rows")
            if value.get("complete") is False and not (isinstance(rows, list) and len(rows) == limit):
                raise INCOMPLETE(f"Not all of the rows could be read. {value.get('reason')}")
            value = value["rows"] if "rows" in value else value.get("text")
        value = self._hide(value)
        if len(to_json([run.outputs, [item.outputs for item in run.items], value])) > MAX_OUTPUT_BYTES:
            raise TOO_LARGE(f"A run's outputs may have {MAX_OUTPUT_BYTES // 2**20} MiB. Download the rest.")
        (self._item or run).outputs[step.output] = value

    @property
    def _at(self) -> int:
        return self._run.progress.at or 0

    @property
    def _item(self) -> ItemReport | None:
        return next((item for item in self._run.items[-1:] if item.status == "running"), None)

    def _end_of(self, index: int) -> int:
        return index + len([*every_step([self._steps[index]])])

    def _items_of(self, index: int) -> list[JsonValue]:
        name = self._steps[index].loop.items
        items = self._params[name] if name in self._params else self._run.outputs.get(name)
        if not isinstance(items, list):
            raise INVALID_REQUEST(f"No earlier step has given {name} a list.")
        return cast(list[JsonValue], items)

    def _begin_item(self, loop: int, index: int) -> None:
        run, items = self._run, self._items_of(loop)
        if index >= len(items):
            run.progress.at = self._end_of(loop)
            return
        is_secret = run.params.get(self._steps[loop].loop.items, "") is None
        run.items.append(ItemReport(step=loop, index=index, value=None if is_secret else self._hide(items[index])))
        run.progress.at, run.progress.downloads_before_item = loop + 1, len(run.downloads)
