/** What has been entered into a document's fields: reading it, and entering it again in a fresh copy of the page. */

import { pasteCode } from "../input/code";
import type { FieldValue } from "../model/bridge";
import { closest, flatten, focused, queryAll } from "../model/dom";
import { codeIn, editorOf } from "../model/editors";
import { isSensitive } from "../model/passwords";
import { touches } from "../model/touches";

const NO_DRAFT = ["hidden", "button", "submit", "reset", "image"].map((type) => `:not([type="${type}" i])`).join("");
const FIELDS = `input${NO_DRAFT}, textarea, select, [contenteditable]:not([contenteditable=false]), .native-edit-context`;
const ROWS = "tr, [role=row], li";

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

const isControl = (field: Element): field is Control => field.matches("input, textarea, select");
const isTickBox = (field: Element): field is HTMLInputElement => field.matches("[type=checkbox], [type=radio]");

export function labelOf(field: Element): string {
  const label = isControl(field) ? field.labels?.[0] : undefined;
  const written = [...(label?.childNodes ?? [])].filter((part) => !part.contains(field));
  const texts = [
    field.ariaLabel,
    written.map((part) => part.textContent).join(""),
    ...["placeholder", "name", "id"].map((name) => field.getAttribute(name)),
  ];
  return (texts.map((text) => flatten(text ?? "")).find(Boolean) ?? "(unnamed)").slice(0, 80).toWellFormed();
}

/** Rows may have changed places since, and a draft must not land in another's. */
function rowText(row: Element | null, known: Map<Element, string>): string {
  if (!row) return "";
  if (!known.has(row)) {
    const walker = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
    let text = "";
    while (text.length < 200 && walker.nextNode())
      if (!walker.currentNode.parentElement?.closest(FIELDS)) text += flatten(walker.currentNode.nodeValue ?? "");
    known.set(row, text.slice(0, 200));
  }
  return known.get(row)!;
}

/** Each by a key that it will have again. Fields that look alike are told apart only if there are as many as before. */
export function fieldsByKey(): Map<string, Element> {
  const [alike, rows] = [new Map<string, Element[]>(), new Map<Element, string>()];
  for (const field of queryAll(FIELDS)) {
    if (editorOf(field) === null && field.closest(".monaco-editor, .cm-editor, .CodeMirror, .ace_editor")) continue;
    const form = closest(field, (outer) => outer.localName === "form");
    const look = JSON.stringify([
      field.localName,
      field.getAttribute("name") ?? labelOf(field),
      isTickBox(field) ? field.value : "",
      form?.getAttribute("action")?.split("?")[0],
      rowText(field.closest(ROWS), rows),
    ]);
    if (!alike.has(look)) alike.set(look, []);
    alike.get(look)!.push(field);
  }
  return new Map([...alike].flatMap(([look, all]) => all.map((one, at) => [`${at + 1}/${all.length} ${look}`, one])));
}

export function valueOf(field: Element): string {
  const editor = editorOf(field);
  if (editor) return codeIn(editor).text;
  if (isTickBox(field)) return String(field.checked);
  if (field instanceof HTMLSelectElement) return JSON.stringify([...field.selectedOptions].map(({ value }) => value));
  return isControl(field) ? field.value : (field as HTMLElement).innerText.replace(/\s*\n\s*/g, "\n").trim();
}

/** A field that nobody changed is left as the site now fills it. */
export function hasDraft(field: Element): boolean {
  if (touches.edited.has(field)) return true;
  if (editorOf(field) || !isControl(field)) return touches.keyed.has(field);
  if (isTickBox(field)) return field.checked !== field.defaultChecked;
  if (field instanceof HTMLSelectElement)
    return [...field.selectedOptions].some((option) => !option.defaultSelected && option.index > 0);
  return field.value !== field.defaultValue && !field.matches("[type=range], [type=color]");
}

/** Why its value cannot be kept, if it cannot. */
export function obstacle(field: Element): string | undefined {
  if (isSensitive(field) || "cellwrightField" in field) return "holds a secret, which is never kept";
  if (field.matches("[type=file]")) return "had a file chosen";
  const editor = editorOf(field);
  return editor && !codeIn(editor).whole ? "is an editor that does not give its whole text" : undefined;
}

/** What it takes, beside the value, to enter that again. */
export function htmlOf(field: Element): string {
  if (field instanceof HTMLSelectElement) return JSON.stringify([...field.selectedOptions].map(({ text }) => text));
  return isControl(field) || editorOf(field) ? "" : field.innerHTML;
}

export async function enter(field: Element, { value, html }: FieldValue): Promise<void> {
  if (editorOf(field)) return enterCode(field as HTMLElement, value);
  if (!isControl(field)) return enterRichText(field as HTMLElement, value, html);
  if (field.disabled) return;
  if (isTickBox(field)) return field.type === "radio" && value === "false" ? undefined : field.click();
  if (field instanceof HTMLSelectElement) {
    if (!choose(field, JSON.parse(value), JSON.parse(html))) return;
  } else if (!pasteInto(field, value)) field.value = value;
  for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true, composed: true }));
}

/** A select that only backs a search box has no options but those that were picked. Any other must still offer them. */
function choose(select: HTMLSelectElement, values: string[], texts: string[]): boolean {
  const isBacking = select.ariaHidden === "true" || !select.checkVisibility();
  for (const [at, value] of values.entries()) {
    if ([...select.options].some((option) => option.value === value)) continue;
    if (!isBacking) return false;
    select.add(new Option(texts[at], value));
  }
  for (const option of select.options) option.selected = values.includes(option.value);
  return true;
}

/** A masked field keeps a value of its own, which it takes from keys or a paste. Returns whether it took this one. */
function pasteInto(field: HTMLInputElement | HTMLTextAreaElement, text: string): boolean {
  if (field.selectionStart === null) return false;
  const before = field.value;
  field.focus({ preventScroll: true });
  field.select();
  return focused() === field && pasteCode(field, text) && field.value !== before;
}

/** An editor learns of a new focus or selection with the next frame. */
const nextFrame = () => new Promise((done) => (requestAnimationFrame(done), setTimeout(done, 50)));

async function enterCode(field: HTMLElement, text: string): Promise<void> {
  field.focus({ preventScroll: true });
  await nextFrame();
  const keys = { key: "a", code: "KeyA", keyCode: 65, ctrlKey: true, bubbles: true, cancelable: true };
  if (field.dispatchEvent(new KeyboardEvent("keydown", keys))) document.execCommand("selectAll");
  await nextFrame();
  if (!pasteCode(field, text)) document.execCommand("insertText", false, text);
}

async function enterRichText(field: HTMLElement, text: string, html: string): Promise<void> {
  field.focus({ preventScroll: true });
  getSelection()?.selectAllChildren(field);
  await nextFrame();
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  clipboardData.setData("text/html", html);
  const paste = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  if (field.dispatchEvent(paste)) document.execCommand("insertHTML", false, html);
}
