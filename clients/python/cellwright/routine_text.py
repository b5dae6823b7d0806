"""Routines and runs as text, for a person or a model. Steps and items are numbered from 1."""

import json
from collections.abc import Iterator, Mapping

from cellwright.text import quoted
from cellwright_wire.routines import Routine, Run, RunFailure
from cellwright_wire.steps import RoutineStep


def routine_line(routine: Routine) -> str:
    params = ", ".join(f"{param.name}{' (a list)' * param.is_list}" for param in routine.params)
    return f"{routine.id}  {quoted(routine.name)}{f'  takes {params}' if params else ''}"


def render_routine(routine: Routine) -> str:
    lines = [routine_line(routine)]
    for number, (depth, step) in enumerate(_indented(routine.steps, 0), 1):
        notes = "  (optional)" * step.optional + f"  -> {step.output}" * bool(step.output)
        lines.append(f"{number:>3}  {'  ' * depth}{_plain(step.in_words)}{notes}")
        if checks := [check.in_words for check in step.checks if check.kind != "no_error"]:
            lines += [f"     {'  ' * depth}  then {_plain('; '.join(checks))}"] * (step.kind not in ("if", "assert"))
    return "\n".join([*lines, *(f"Warning: {warning}" for warning in routine.warnings)])


def status_of(run: Run) -> str:
    return f"{run.status}{', healed' * run.healed}"


def render_run(run: Run) -> str:
    lines = [f"Run {run.id}: {status_of(run)}"]
    lines += [f"Session: {run.session_id}"] * bool(run.session_id)
    lines += [f"Approval: {run.approval_id}"] * (run.status == "waiting")
    for step in run.steps:
        lines += [f"Step {step.index + 1} took {quoted(fix.now)} for {quoted(fix.was)}." for fix in step.healed]
    for item in run.items:
        lines.append(f"Item {item.index + 1} {_json(item.value)[:200]}: {item.status}")
        lines += [f"  {line}" for line in (*_failure(item.error), *_outputs(item.outputs))]
    lines += [*_failure(run.error), *_outputs(run.outputs)]
    lines += [f"Download {file.id}: {quoted(file.name)}, {file.size} bytes" for file in run.downloads]
    return "\n".join(lines)


def _indented(steps: list[RoutineStep], depth: int) -> Iterator[tuple[int, RoutineStep]]:
    for step in steps:
        yield depth, step
        yield from _indented(step.steps, depth + 1)


def _failure(error: RunFailure | None) -> list[str]:
    if error is None:
        return []
    where = "It" if error.step is None else f"Step {error.step + 1}"
    lines = [f"{where} failed, {error.code}: {_plain(error.message)}"]
    return lines + [f"That step: {_plain(error.description or '')}"] * bool(error.description)


def _outputs(outputs: Mapping[str, object]) -> list[str]:
    return [f"Output {name}: {_json(value)}" for name, value in outputs.items()]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _plain(text: str) -> str:
    """A page wrote parts of it, and must not be able to start a line or to steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
