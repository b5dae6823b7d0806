"""What a recorded step brought about, kept as checks, and whether a run's step has brought it about again."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from cellwright_core.domains.routines.patterns import fits_text, fits_url, text_pattern, url_pattern
from cellwright_protocol.matching import Outcome, Sign
from cellwright_wire.steps import StepCheck

Recorded = Mapping[str, Any]

SUBMITS = ("click", "press", "dialog", "mouse_up", "drag")
"""Actions after which a site may have been asked to do something."""
OPENS = ("navigate", "new_tab", "back", "forward", "reload")
_CHANGES = ("select", "check", "upload")
_TYPES = ("fill", "type", "fill_credential")
_MESSAGES = ("message", "error", "text")
_MAX_MESSAGES = 3


def outcome_of(recorded: Recorded | None) -> Outcome | None:
    """None for a recording that was made before outcomes were kept."""
    if not recorded or "outcome" not in recorded:
        return None
    return Outcome.model_validate({**recorded["outcome"], "url": recorded["url"]})


def checks_from(
    before: Outcome | None, recorded: Recorded, typed: Mapping[str, str], read: Collection[str]
) -> list[StepCheck]:
    """`read` has the texts that later steps return. Those are data, and may differ."""
    kind, after = recorded["action"]["type"], outcome_of(recorded)
    if after is None or kind not in (*SUBMITS, *OPENS, *_CHANGES, *_TYPES):
        return []
    before = before or Outcome(url="")
    loaded = page_of(before) != page_of(after)
    url, was_url = (url_pattern(each.url, typed.values()) for each in (after, before))
    if recorded.get("downloads"):
        return [StepCheck(kind="download")]
    if kind in _TYPES:
        return [] if loaded or new_errors(before, after) else [StepCheck(kind="no_error")]
    checks: list[StepCheck] = []
    moved = after.url.startswith("http") and (loaded or url != was_url)
    if moved or (after.status and kind in SUBMITS):
        checks.append(StepCheck(kind="page", url=url if moved else None, status=after.status))
    if loaded and url == was_url and kind not in OPENS:
        checks.append(StepCheck(kind="load"))

    def patterns(signs: list[Sign], *kinds: str) -> list[str]:
        texts = (sign.text for sign in signs if sign.kind in kinds and not any(sign.text in text for text in read))
        return list(dict.fromkeys(filter(None, (text_pattern(text, typed) for text in texts))))

    came = [sign for sign in after.signs if _is_new(sign, before, loaded=loaded)]
    shown = [StepCheck(kind="heading", text=text) for text in patterns(came, "heading")[:1]]
    if kind in OPENS:  # What else a page greets one with may be there only on some days.
        return checks + shown
    shown += [StepCheck(kind="dialog", text=text) for text in patterns(came, "dialog")[:1]]
    shown += [StepCheck(kind="message", text=text) for text in patterns(came, "message", "error")[:_MAX_MESSAGES]]
    plain = patterns(came, "text")
    looks_up = moved and any(value.strip() and value in after.url for value in typed.values())
    if not shown and kind in SUBMITS and not looks_up and len(plain) <= _MAX_MESSAGES:
        shown += [StepCheck(kind="message", text=text) for text in plain[:1]]
    if not loaded:
        went = [sign for sign in before.signs if all(sign.text != now.text for now in after.signs)]
        gone = [StepCheck(kind="dialog", text=text, gone=True) for text in patterns(went, "dialog")[:1]]
        if not shown and not gone and kind in SUBMITS:
            gone += [StepCheck(kind="heading", text=text, gone=True) for text in patterns(went, "heading")[:1]]
            gone += [StepCheck(kind="message", text=text, gone=True) for text in patterns(went, "message", "error")[:1]]
        # "3 items" that became "4 items" has not gone, and "Lamp" that took the place of "Mug" may not in a run.
        shown += [check for check in gone if check.text not in patterns(after.signs, "heading", "dialog", *_MESSAGES)]
    expected = len(new_errors(before, after)) <= sum(check.kind == "message" and not check.gone for check in shown)
    return checks + shown + [StepCheck(kind="no_error")] * expected


def page_of(outcome: Outcome) -> str | None:
    return next((sign.serial for sign in outcome.signs if sign.kind == "page"), None)


def new_errors(before: Outcome, after: Outcome) -> list[Sign]:
    loaded = page_of(before) != page_of(after)
    return [sign for sign in after.signs if sign.kind == "error" and _is_new(sign, before, loaded=loaded)]


def _is_new(sign: Sign, before: Outcome, *, loaded: bool) -> bool:
    """A banner that every page has is not news, but a message that a page writes again is."""
    if any((old.serial, old.text) == (sign.serial, sign.text) for old in before.signs):
        return False
    return (not loaded and sign.kind in ("message", "error")) or all(old.text != sign.text for old in before.signs)


@dataclass
class Judge:
    """Compares one reading of a page with a step's checks."""

    before: Outcome
    after: Outcome
    values: Mapping[str, str]
    spent: Collection[str]
    """The serials of what has proved an earlier step. One "Saved" does not prove two saves."""

    def holds(self, check: StepCheck) -> bool:
        if check.kind == "page":
            status = 200 if self.after.status == 304 else self.after.status
            # A page may tidy its query away, and do so sooner than it did in the recording.
            urls = [self.after.url, *[self.after.loaded_url] * bool(self.after.loaded_url and not check.gone)]
            found = (not check.url or any(fits_url(check.url, self.values, url) for url in urls)) and (
                not check.status or status in (None, 200 if check.status == 304 else check.status)
            )
        elif check.kind == "load":
            found = page_of(self.after) not in self.spent
        elif check.kind == "text":
            found = fits_text(check.text or "", self.values, self.after.text, anywhere=True)
        else:
            fresh_only = check.kind == "message" and not check.gone
            found = any(not fresh_only or sign.serial not in self.spent for sign in self.signs_for(check))
        return found != check.gone

    def signs_for(self, check: StepCheck) -> list[Sign]:
        kinds = _MESSAGES if check.kind == "message" else (check.kind,)
        signs = [sign for sign in self.after.signs if sign.kind in kinds and check.text]
        return [sign for sign in signs if fits_text(check.text or "", self.values, sign.text)]

    def errors(self, checks: list[StepCheck]) -> list[str]:
        """Those that are new, and that no check expects."""
        expected = [sign for check in checks if not check.gone for sign in self.signs_for(check)]
        return [sign.text for sign in new_errors(self.before, self.after) if sign not in expected]
