/** Runs in every frame once a person has taken over, and tells the node which field they are in and what they selected. */

import { eventName } from "./model/channel";

const PICKED = ["date", "time", "datetime-local", "month", "week", "color"];
const UNTYPED = [...PICKED, "button", "checkbox", "file", "hidden", "image", "radio", "range", "reset", "submit"];
const MAX_BOXES = 200;
const MAX_SELECTION_CHARS = 100_000;
const REPORT_AFTER_MS = 30;

const world = globalThis as { cellwrightFocus?: (report: string) => void; cellwrightPick?: (value: string) => void };
let timer: ReturnType<typeof setTimeout> | undefined;
/** What the page last copied, until the next press. */
let copied = "";

const isInput = (target: unknown) => target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
const hasPicker = (target: unknown): target is HTMLInputElement =>
  target instanceof HTMLInputElement && PICKED.includes(target.type) && !target.readOnly;
const takesText = (target: Element | null) =>
  isInput(target)
    ? !UNTYPED.includes(target.type) && !target.readOnly && !target.disabled
    : target instanceof HTMLElement && target.isContentEditable;

function focused(): Element | null {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

function selectionIn(element: Element | null): string {
  if (isInput(element) && element.type === "password") return "";
  return String(getSelection() ?? "").slice(0, MAX_SELECTION_CHARS);
}

/** A phone raises its keyboard only during a tap, so the viewer must know beforehand where the fields are. */
function textBoxes(): number[][] {
  return [...(window === top ? document.querySelectorAll("input, textarea, [contenteditable]") : [])]
    .filter(takesText)
    .map((field) => field.getBoundingClientRect())
    .filter((box) => box.width && box.bottom > 0 && box.top < innerHeight)
    .slice(0, MAX_BOXES)
    .map((box) => [box.left, box.top, box.right, box.bottom].map(Math.round));
}

function report(): void {
  timer = undefined;
  const element = focused();
  if (element instanceof HTMLIFrameElement || (window !== top && !document.hasFocus())) return; // Another frame reports.
  const field = hasPicker(element)
    ? { type: element.type, value: element.value, min: element.min, max: element.max }
    : takesText(element)
      ? { type: "text" }
      : null;
  const selected = selectionIn(element);
  const selection = { selection: selected || copied, copied: !selected && copied !== "" };
  world.cellwrightFocus?.(JSON.stringify({ field, ...selection, text_boxes: textBoxes() }));
}

function reportSoon(): void {
  timer ??= setTimeout(report, REPORT_AFTER_MS);
}

world.cellwrightPick = (value) => {
  const element = focused();
  if (!hasPicker(element)) return;
  element.value = value;
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
};

for (const type of ["DOMContentLoaded", "focusin", "focusout", "selectionchange", "change", "pointerup", "scrollend"])
  addEventListener(type, reportSoon, true);
addEventListener("pointerdown", () => (copied = ""), true);
addEventListener(eventName("copied"), (event) => {
  copied = String(JSON.parse((event as CustomEvent).detail).text).slice(0, MAX_SELECTION_CHARS);
  reportSoon();
});
// The browser's own picker would open where nobody sees it, and take the keys.
addEventListener("click", (event) => hasPicker(event.composedPath()[0]) && event.preventDefault(), true);
reportSoon();
