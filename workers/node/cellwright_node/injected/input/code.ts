/** Putting text into a code editor exactly as it is. Typed, its indents and brackets would be changed. */

import { focused, Refusal } from "../model/dom";
import { codeIn, editorOf } from "../model/editors";

/** Returns whether the editor took it. One that did not takes plain input instead. */
export function pasteCode(field: Element, text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  const event = new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true });
  return !(focused() ?? field).dispatchEvent(event);
}

/** With `isAll` the editor must hold just this text, and otherwise it must hold it somewhere. */
export function confirmCode(field: Element, text: string, isAll: boolean): void {
  const editor = editorOf(field);
  if (!editor) return;
  const { text: held, whole } = codeIn(editor);
  const drawn = (code: string) => code.replace(/[\t ]+/g, " ").trim();
  const agrees = whole
    ? isAll
      ? held === text || held === `${text}\n` || `${held}\n` === text
      : held.includes(text)
    : drawn(text).includes(drawn(held)) || drawn(held).includes(drawn(text));
  if (agrees) return;
  const lines = held.split("\n");
  const at = text.split("\n").findIndex((line, n) => line !== lines[n]);
  const where = isAll && at >= 0 ? `, from line ${at + 1}` : "";
  throw new Refusal("no_effect", `is an editor that now holds other text than was given${where}. Take a snapshot`);
}
