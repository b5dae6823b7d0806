/** Filling, choosing and ticking: what must be checked before, and what is read back after. */

import { closest, flatten, focused, holds, isShown, queryAll, Refusal, shorten } from "../model/dom";
import { editorAround } from "../model/editors";
import { insertAhead } from "../model/long-text";
import { noteEdited } from "../model/rows";
import { keysWanted } from "./entries";
import { meansTheSame } from "./formats";
import { closePicker } from "./picker";
import { CHECKABLE, checkedState, isEditingHost, isSensitive, roleOf } from "../model/roles";

const FORMATS = new Map(
  Object.entries({
    date: "YYYY-MM-DD",
    time: "HH:MM or HH:MM:SS, on a 24-hour clock",
    "datetime-local": "YYYY-MM-DDTHH:MM",
    month: "YYYY-MM",
    week: "YYYY-Www, such as 2030-W07",
    color: "#rrggbb",
    range: "a number in its range, on one of its steps",
  }),
);
const NOT_TEXT = ["checkbox", "radio", "file", "button", "submit", "reset", "image", "hidden"];
const TEXT_FIELDS = `textarea, input${NOT_TEXT.map((type) => `:not([type="${type}" i])`).join("")}, [contenteditable]:not([contenteditable=false])`;
const KINDS = {
  text: TEXT_FIELDS,
  select: "select",
  check: `[type=checkbox], [type=radio], [aria-pressed], ${[...CHECKABLE].map((role) => `[role=${role}]`).join(", ")}`,
  file: "input[type=file]",
};
export type FieldKind = keyof typeof KINDS;

/** The field that is meant by its label, by a part of it, or by a wrapper that holds no other. */
export function fieldFor(element: Element, kind: FieldKind): Element {
  const selector = KINDS[kind];
  const editor = kind === "text" && !(element instanceof HTMLInputElement) && editorAround(element);
  if (editor) return editor.field;
  const around = closest(element, (outer) => outer.matches(selector));
  if (around) return around;
  const labelled = (closest(element, (outer) => outer.localName === "label") as HTMLLabelElement | null)?.control;
  if (labelled?.matches(selector)) return labelled;
  const inside = queryAll(selector, element).filter((field) => kind !== "text" || isShown(field));
  const isOwnWidget = kind === "select" && roleOf(element) === "combobox" && !inside.some(isShown);
  return inside.length === 1 && !isOwnWidget ? inside[0]! : element;
}

const isTextControl = (element: Element) =>
  element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement;
const what = (element: Element) => roleOf(element) || element.localName;
const contentOf = (element: Element) => (isTextControl(element) ? element.value : (element as HTMLElement).innerText);

function announce(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Returns whether the element has the focus. */
export function focus(element: Element): boolean {
  const isFocused = () =>
    !!focused() && (holds(element, focused()!) || (isEditingHost(focused()!) && holds(focused()!, element)));
  // A body is its document's active element even while another frame has the focus.
  if (!document.hasFocus()) window.focus();
  if (isFocused()) return true;
  ((closest(element, isEditingHost) ?? element) as HTMLElement).focus({ preventScroll: true });
  if (!isFocused()) return false;
  // Typing adds to what is there.
  if (isTextControl(element) || isEditingHost(element)) getSelection()?.modify("move", "forward", "documentboundary");
  return true;
}

export function requireWritable(element: Element): void {
  if ((isTextControl(element) && element.readOnly) || element.ariaReadOnly === "true") {
    throw new Refusal("disabled", "is read-only. If it opens a picker, click it");
  }
}

function setFormatted(input: HTMLInputElement, text: string): void {
  const trial = document.createElement("input");
  for (const name of ["min", "max", "step", "type"])
    if (input.hasAttribute(name)) trial.setAttribute(name, input.getAttribute(name)!);
  trial.value = text;
  const exact =
    input.type === "range"
      ? Number(trial.value) === Number(text)
      : input.type !== "color" || trial.value === text.toLowerCase();
  if (!exact || (text && !trial.value))
    throw new Refusal("invalid_value", `is a ${input.type} field, which takes ${FORMATS.get(input.type)}`);
  if (trial.validity.rangeUnderflow || trial.validity.rangeOverflow) {
    throw new Refusal("invalid_value", `takes values from ${input.min || "any"} to ${input.max || "any"}`);
  }
  input.focus({ preventScroll: true });
  input.value = text;
  announce(input);
}

let earlier = "";

/** Selects all that the field holds. Returns the text still to be entered, or null if it is a field without a caret. */
export function beginFill(element: Element, text: string): string | null {
  if (!element.matches(TEXT_FIELDS) && !(element as HTMLElement).isContentEditable) {
    const instead =
      element.localName === "select"
        ? "Use select"
        : element.matches(KINDS.check)
          ? "Use check"
          : "Click it, then use type";
    throw new Refusal("wrong_element", `is a ${what(element)}, not a text field. ${instead}`);
  }
  requireWritable(element);
  earlier = contentOf(element);
  if (element instanceof HTMLInputElement) {
    if (FORMATS.has(element.type)) return (setFormatted(element, text.trim()), null);
    if (element.type === "number") text = text.trim();
    if (element.type === "number" && text && !/^-?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(text)) {
      throw new Refusal("invalid_value", "is a number field, which takes a number such as 1234.5");
    }
    if (text.includes("\n"))
      throw new Refusal("invalid_value", "holds one line. To submit it, fill and then press Enter");
  }
  if (isTextControl(element) && element.maxLength >= 0 && text.length > element.maxLength) {
    throw new Refusal("invalid_value", `takes at most ${element.maxLength} characters`);
  }
  if (!focus(element)) {
    // Some fields hand the focus to a twin, which is then the one to fill.
    if (!focused()?.matches(TEXT_FIELDS) || !overlap(element, focused()!))
      throw new Refusal("no_effect", "does not take the focus");
    element = focused()!;
  }
  if (isTextControl(element)) element.select();
  else getSelection()?.selectAllChildren(element);
  return insertAhead(element, text);
}

/**
 * As `beginFill`, but says where that text is, in code points, and how many at its end must be typed as keys.
 * The text itself would be redacted on its way back.
 */
export function beginEntry(element: Element, text: string): [start: number, end: number, keys: number] | null {
  const rest = beginFill(element, text);
  if (rest === null) return null;
  const start = Array.from(text.slice(0, text.lastIndexOf(rest))).length;
  return [start, start + Array.from(rest).length, keysWanted(focused() ?? element, rest)];
}

function overlap(first: Element, second: Element): boolean {
  const [a, b] = [first.getBoundingClientRect(), second.getBoundingClientRect()];
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

/** A date or a time as its field would give it. */
function normalized(element: Element, text: string): string {
  if (!(element instanceof HTMLInputElement) || !FORMATS.has(element.type) || element.type === "range") return text;
  return Object.assign(document.createElement("input"), { type: element.type, value: text }).value;
}

export const holdsText = (element: Element) => contentOf(element) !== "";

export const hasFocus = (element: Element) => document.hasFocus() && focused() === element;

/** Returns how many code points at the end of the text are still to be inserted. */
export function beforeInsertion(element: Element, text: string): number {
  if (!element.matches(TEXT_FIELDS) && !(element as HTMLElement).isContentEditable)
    throw new Refusal(
      "wrong_element",
      `is a ${what(element)}, which has no caret. Click a field first, or give one as the target`,
    );
  requireWritable(element);
  if (element instanceof HTMLInputElement && text.includes("\n")) throw new Refusal("invalid_value", "holds one line");
  earlier = contentOf(element);
  return Array.from(insertAhead(element, text)).length;
}

export function confirmInsertion(element: Element, text: string): string | null {
  const content = contentOf(element);
  if (isTextControl(element) ? content.includes(text) : flatten(content).includes(flatten(text))) return null;
  if (content === earlier) throw new Refusal("no_effect", "did not take the text. Try type");
  return confirmTyping(element, text) ?? (isSensitive(element) ? null : shorten(content, 200));
}

/** What a field holds after typing, if that is not simply what was typed. */
export function confirmTyping(element: Element, text: string): string | null {
  if (!isTextControl(element) || focused() !== element || FORMATS.has(element.type) || element.value.includes(text))
    return null;
  if (element.maxLength >= 0 && element.value.length >= element.maxLength)
    throw new Refusal("no_effect", `is full at ${element.maxLength} characters, and did not take all of the text`);
  return isSensitive(element) ? null : shorten(element.value, 200);
}

/**
 * Returns what the field holds if the page has reformatted the text, as for a phone number.
 * `isLate` is for once the page has settled, by when it may have taken the text and emptied the field.
 */
export function confirmFill(element: Element, text: string, isLate = false): string | null {
  text = normalized(element, text);
  noteEdited(element);
  const content = contentOf(
    element.contains(focused()) || !focused()?.matches(TEXT_FIELDS) || !overlap(element, focused()!)
      ? element
      : focused()!,
  );
  // Chromium leaves the caret short of the end of text that has paragraphs.
  if (!isTextControl(element) && text.includes("\n") && isEditingHost(element))
    getSelection()?.modify("move", "forward", "documentboundary");
  if (content === text || (!isTextControl(element) && flatten(content) === flatten(text))) return null;
  const shown = isSensitive(element) ? null : shorten(content, 200);
  if (meansTheSame(content, text, earlier) || (isLate && !content.trim())) return shown;
  throw new Refusal(
    "no_effect",
    `did not keep the text${shown === null ? "" : `, and holds ${JSON.stringify(shown)}`}. Try type`,
  );
}

function optionsFor(element: Element, wanted: string[]): HTMLOptionElement[] {
  if (!(element instanceof HTMLSelectElement)) {
    throw new Refusal("wrong_element", `is a ${what(element)}, not a native select. Click it, then click the option`);
  }
  if (!element.multiple && wanted.length !== 1) throw new Refusal("invalid_value", "takes exactly one option");
  const options = [...element.options];
  const loose = (text: string) => flatten(text).normalize("NFKC").toLowerCase();
  return wanted.map((text) => {
    const option =
      options.find((o) => o.label === text) ??
      options.find((o) => o.value === text) ??
      options.find((o) => loose(o.label) === loose(text) || loose(o.value) === loose(text));
    if (option?.matches(":disabled"))
      throw new Refusal("disabled", `has the option ${JSON.stringify(option.label)} disabled`);
    if (option) return option;
    const near = options.filter((o) => loose(o.label).includes(loose(text)));
    const labels = (near.length ? near : options).slice(0, 30).map((o) => JSON.stringify(shorten(o.label, 60)));
    throw new Refusal("not_found", `has no option ${JSON.stringify(shorten(text, 80))}. It has ${labels.join(", ")}`);
  });
}

export const labelsFor = (element: Element, wanted: string[]) => optionsFor(element, wanted).map((o) => o.label);

export function choose(select: Element, wanted: string[]): string[] {
  const chosen = optionsFor(select, wanted);
  const element = select as HTMLSelectElement;
  const options = [...element.options];
  closePicker();
  element.focus({ preventScroll: true });
  if (element.multiple) for (const option of options) option.selected = chosen.includes(option);
  else chosen[0]!.selected = true;
  announce(element);
  return options.filter((option) => chosen.includes(option)).map((option) => option.label);
}

export const chosenIn = (element: Element) =>
  [...(element as HTMLSelectElement).selectedOptions].map((option) => option.label);

export function isTicked(element: Element, wanted: boolean): boolean {
  if (!element.matches(KINDS.check))
    throw new Refusal("wrong_element", `is a ${what(element)}, which cannot be checked. Use click`);
  const already = checkedState(element) === wanted;
  if (!already && !wanted && roleOf(element) === "radio")
    throw new Refusal("invalid_value", "is a radio button. Check another of its group");
  return already;
}

export function takesFiles(element: Element, count: number): boolean {
  if (!(element instanceof HTMLInputElement) || element.type !== "file") return false;
  if (count > 1 && !element.multiple) throw new Refusal("invalid_value", "takes one file");
  filesGiven = 0;
  element.addEventListener("input", () => (filesGiven = element.files?.length ?? 0), { capture: true, once: true });
  return true;
}

let filesGiven = 0;

/** Many pages empty the input as soon as they have read it. */
export const tookFiles = (element: Element, count: number) =>
  filesGiven === count || (element as HTMLInputElement).files?.length === count;

let dragOver: Event | undefined;

export function watchDrag(): void {
  dragOver = undefined;
  addEventListener("dragover", (event) => (dragOver = event), { capture: true, once: true });
}

/** A page says that it takes a drop by cancelling `dragover`. Dropped anywhere else, a file would be opened. */
export const takesDrop = () => dragOver?.defaultPrevented ?? false;
