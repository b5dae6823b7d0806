/** Walks what a person could read, for a writer of Markdown or of plain text. */

import { noteIfHost } from "../model/closed-roots";
import { eachChild, flatten, shorten, UNDRAWN } from "../model/dom";
import { codeIn, type Editor, editorOf, editorsByRoot } from "../model/editors";
import { decorationOf, displayOf, following, keepsSpaces, notationOf } from "../model/notation";
import { refer } from "../model/refs";
import { CHECKABLE, checkedState, isPassword } from "../model/roles";
import { cellsOf, drawnRows, isIrregular, rowsOf, TABLES } from "./grid";

export const MAX_DEPTH = 700;
export const TOO_DEEP = "This part is nested too deep to read its structure.";
export const PARTLY_DRAWN = "The editor may hold more lines than it draws.";
const MAX_REPEATED_CHARS = 200;
const MAX_ECHO_CHARS = 30;
const { ELEMENT_NODE, TEXT_NODE } = Node;

export type Omission = (element: Element) => boolean;
type Close = (() => void) | undefined;

export interface Writer {
  text(text: string, keepsSpaces: () => boolean): void;
  /** Returns what to do after the element's children. */
  open(element: Element, tag: string, style: CSSStyleDeclaration, isCode: () => boolean, display: string): Close;
  strike(): Close;
  frame(marker: string): void;
}

export const marker = (frame: Element) => `\0${refer(frame)}\0`;
const tick = (state: boolean | "mixed") => (state === "mixed" ? "[-]" : state ? "[x]" : "[ ]");
const never = () => false;
const always = () => true;

/** What a field or an icon shows in place of text. Null for an element that has children to read. */
function valueShownBy(element: Element, tag: string, role: string | null, inCell: boolean): string | null {
  if (tag === "input") {
    const input = element as HTMLInputElement;
    if (input.type === "checkbox" || input.type === "radio") return tick(checkedState(input));
    if (input.type === "file") return [...(input.files ?? [])].map((file) => file.name).join(", ");
    return input.type === "image" ? input.alt : isPassword(input) ? "" : input.value;
  }
  if (tag === "select") return [...(element as HTMLSelectElement).selectedOptions].map((o) => o.label).join(", ");
  if (tag === "progress" || tag === "meter") return String((element as HTMLProgressElement).value);
  if (tag === "img" || (role !== "img" && !inCell) || !element.hasAttributes()) return null;
  const isPicture = role === "img" || (inCell && !/\S/.test(tag === "svg" ? "" : element.textContent));
  if (!isPicture || element.querySelector("input, select, textarea, img, text") || CHECKABLE.has(role ?? ""))
    return null;
  const title = tag === "svg" ? element.querySelector(":scope > title")?.textContent : element.getAttribute("title");
  return element.ariaValueText ?? element.ariaValueNow ?? (element.ariaLabel || title || null);
}

/** A block that is no `pre`, and yet draws code or output as one does. */
function looksLikeCode(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.whiteSpaceCollapse === "collapse") return false;
  const isTyped = style.textWrapMode === "nowrap" || /mono|courier|consol/i.test(style.fontFamily);
  if (!isTyped || element.querySelector("table, a[href], img")) return false;
  const text = (element as HTMLElement).innerText ?? "";
  return /\S\s*\n\s*\S/.test(text) || /\S {2}|^ {2}/.test(text);
}

/** Closed `details` count, since they are one click away. */
export function read(root: Element, leavesOut: Omission, writer: Writer): void {
  const editors =
    root.firstElementChild || root.localName === "textarea" ? editorsByRoot() : new Map<Element, Editor>();
  let last: Text | null = null;
  let cells = 0;
  const put = (text: string, keeps = never) => (writer.text(text, keeps), (last = null));

  const code = (element: Element, style: CSSStyleDeclaration, text: string) => {
    const close = writer.open(element, "pre", style, always, displayOf(style));
    put(text, always);
    close?.();
  };

  const openPart = (part: Element, tag: string) => {
    const style = getComputedStyle(part);
    return writer.open(part, tag, style, never, displayOf(style));
  };

  /** The markup's order is not the one on screen, or a cell stands in several places. */
  const table = (element: Element, depth: number) => {
    const caption = element.querySelector(":scope > caption");
    if (caption) visit(caption, depth + 1);
    const written = new Set<Element>();
    for (const row of rowsOf(element)) {
      const closeRow = openPart(row, "tr");
      const all = cellsOf(row);
      all.forEach((cell, column) => {
        const isLong = () => cell.textContent.length > MAX_REPEATED_CHARS || !!cell.querySelector(TABLES);
        const isBanner = column > 0 && all.every((other) => other === cell);
        if (!written.has(cell) || !(isBanner || isLong())) return void (written.add(cell), visit(cell, depth + 1));
        const close = openPart(cell, cell.localName);
        if (all[column - 1] !== cell) put(shorten(flatten((cell as HTMLElement).innerText), MAX_ECHO_CHARS));
        close?.();
      });
      closeRow?.();
    }
  };

  const visit = (element: Element, depth: number): void => {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || leavesOut(element)) return;
    const style = getComputedStyle(element);
    const display = displayOf(style);
    if (display === "none") return;
    if (depth > MAX_DEPTH)
      return void put(` (${TOO_DEEP}) ${(element as HTMLElement).innerText ?? element.textContent} `);
    const visible = style.visibility === "visible";
    if (tag === "iframe" || tag === "frame") return visible ? writer.frame(marker(element)) : undefined;
    const editor = editors.get(element) ?? (tag === "textarea" ? editorOf(element) : null);
    if (editor && visible) {
      const { text, whole } = codeIn(editor);
      code(editor.root, style, text);
      return whole ? undefined : void put(`(${PARTLY_DRAWN})`);
    }
    if (tag === "textarea") {
      const text = !visible || isPassword(element) ? "" : (element as HTMLTextAreaElement).value;
      return /\n|^\s| {2}/.test(text) && !cells ? code(element, style, text) : void put(` ${text} `);
    }
    // A formula's typeset twin.
    if (element.ariaHidden === "true" && element.previousElementSibling?.firstElementChild?.localName === "math")
      return;
    const decoration = visible ? decorationOf(element, style, tag) : null;
    if (decoration === "gutter") return;
    noteIfHost(element, tag, display);

    const isInline = display === "inline";
    if (!isInline && display !== "contents") last = null;
    const isCode = cells || display !== "block" ? never : () => looksLikeCode(element, style);
    const close = visible || !isInline ? writer.open(element, tag, style, isCode, display) : undefined;
    const unstrike = decoration?.struck ? writer.strike() : undefined;
    if (decoration?.before) put(decoration.before);
    const role = element.role;
    const isCell = tag === "td" || tag === "th" || role === "gridcell" || role === "cell";
    const isTable = tag === "table" || role === "grid" || role === "table" || role === "treegrid";
    const value = visible && !isCell ? valueShownBy(element, tag, role, cells > 0) : null;
    const notation = visible ? notationOf(element, tag) : null;
    if (visible && role && tag !== "input" && CHECKABLE.has(role)) put(` ${tick(checkedState(element))} `);
    cells += Number(isCell);
    if (value !== null) put(` ${value} `);
    else if (notation !== null) put(notation);
    else if (isTable && isIrregular(element) && !element.querySelector(TABLES)) table(element, depth);
    else {
      eachChild(element, tag === "details" ? "div" : tag, (child) => {
        const type = child.nodeType;
        if (type === ELEMENT_NODE) visit(child as Element, depth + 1);
        else if (type === TEXT_NODE && visible) {
          writer.text(following(last, child as Text), () => keepsSpaces(style));
          last = child as Text;
        }
      });
    }
    cells -= Number(isCell);
    if (decoration?.after) put(decoration.after);
    unstrike?.();
    close?.();
    if (!isInline && display !== "contents") last = null;
    const drawn = isTable ? drawnRows(element) : "";
    if (drawn) put(`(Only ${drawn} rows are drawn.)`);
  };
  visit(root, 0);
}
