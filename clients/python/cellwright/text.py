"""Steps and snapshots as the short text that a model or a terminal reads. MCP and the CLI share it."""

from __future__ import annotations

import json

from cellwright.rows import is_rows, render_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cellwright_wire.approvals import Approval
    from cellwright_wire.credentials import Credential
    from cellwright_wire.reading import Content, Extracted, Snapshot
    from cellwright_wire.results import Step

MAX_VALUE_CHARS = 8000
_MAX_TABS = 20


def quoted(text: str, limit: int = 300) -> str:
    """Text from a page, on one line, so that it cannot pass for a line of ours."""
    shown = json.dumps(text if len(text) <= limit else f"{text[:limit]}…", ensure_ascii=False)
    return shown.translate({0x85: "\\u0085", 0x2028: "\\u2028", 0x2029: "\\u2029"})


def render_page(page: Step | Snapshot | Content | Extracted) -> str:
    return f"{_render_waking(page)}Page: {quoted(page.title)} {page.url[:300]}"


def _render_waking(page: Step | Snapshot | Content | Extracted) -> str:
    if not getattr(page, "woke", False):
        return ""
    lost = [f"Not restored: {quoted(note, 600)}\n" for note in getattr(page, "not_restored", ())]
    return "".join(["The session slept and has woken. Its pages were loaded again, so older refs are stale.\n", *lost])


def render_credential(credential: Credential) -> str:
    held = ", needs approval" * credential.require_approval
    return f"{quoted(credential.name)}: {', '.join(credential.fields)} for {' '.join(credential.origins)}{held}"


def render_approval(approval: Approval) -> str:
    note = f" Note: {quoted(approval.note, 1000)}" if approval.note else ""
    outcome = f"\n{render_step(approval.step, 1)}" if approval.step else " Its action has not run."
    return f"Approval {approval.id} is {approval.status}.{note}{outcome}"


def render_step(step: Step, asked: int) -> str:
    """`asked` is how many actions the batch had."""
    lines = []
    for number, result in enumerate(step.results, 1):
        if result.error:
            skipped = f" The {asked - number} after it did not run." if asked > number else ""
            lines.append(f"Action {number} failed, {result.error.code}: {result.error.message}{skipped}")
        elif is_rows(result.value):
            lines.append(f"Action {number} returned {render_rows(result.value)}")
        elif result.value is not None:
            value = json.dumps(result.value, ensure_ascii=False)
            cut = f"… ({len(value)} characters in all)" if len(value) > MAX_VALUE_CHARS else ""
            lines.append(f"Action {number} returned {value[:MAX_VALUE_CHARS]}{cut}")
    if step.person_acted:
        lines.append("A person took over and has handed back, so the page may have changed.")
    if step.approval:
        lines.append(f"A person must decide approval {step.approval.id}. Another action would cancel it.")
    if step.url:
        lines.append(render_page(step))
    if step.dialog:
        lines.append(f"Open {step.dialog.type} dialog: {quoted(step.dialog.message, 1000)}. Answer it with `dialog`.")
    elif not step.settled:
        lines.append("The page was still busy. Use `wait` if something is missing.")
    if asked_for := step.challenge:
        realm = quoted(asked_for.realm)
        lines.append(f"{asked_for.origin} asks for an HTTP {asked_for.scheme} sign-in to {realm}. Use `authenticate`.")
    if len(step.tabs) > 1:
        shown = [tab for number, tab in enumerate(reversed(step.tabs)) if tab.active or number < _MAX_TABS]
        lines += [f"Tab {t.id}{' (active)' * t.active}: {quoted(t.title, 80)} {t.url[:120]}" for t in reversed(shown)]
    lines += [f"Download {file.id}: {quoted(file.name)}, {file.size} bytes, {file.status}" for file in step.downloads]
    lines += [f"Blocked: {reason}" for reason in step.blocked[:5]]
    if step.console_errors or step.network_errors:
        lines.append(f"New errors: {step.console_errors} in the console, {step.network_errors} in the network log.")
    if step.snapshot is not None:
        lines.append(step.snapshot)
    return "\n".join(lines)
