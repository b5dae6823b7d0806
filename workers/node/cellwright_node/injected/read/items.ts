/** The items of a snapshot's tree, and the rules for which of them deserve a line. */

import { flatten, hidden } from "../model/dom";
import type { SnapshotOptions } from "../model/bridge";
import { hintFor } from "../model/hints";
import type { Zone } from "./zones";

export interface Item {
  node: Node;
  role: string;
  name: string;
  states: string;
  ref: number;
  value: string;
  zone: Zone;
  children: Item[];
  /** Which piece of a long text this is. */
  piece?: number;
}

const MAX_CLICKABLE_NAME_CHARS = 120;
export const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const isRef = (item: Item) => item.ref > 0;

/** Names a card or a row by its text, unless it only wraps controls that speak for themselves. */
export function becomesClickable(item: Item, sure: boolean, drags: boolean): boolean {
  const inside = descendants(item);
  const controls = inside.filter(isRef);
  const text = inside.map((part) => (part.ref && !drags ? "" : `${part.name} ${part.value}`)).join(" ");
  const name = item.name || flatten(text);
  const repeats = controls.length === 1 && !flatten(text) && controls[0]!.name === item.name;
  if (controls.length && (!sure || !name || repeats || (controls.length > 8 && !drags))) {
    if (repeats && !item.role) item.name = "";
    return false;
  }
  if (drags) item.states += " [draggable]";
  item.role =
    ["row", "listitem", "heading", "img"].includes(item.role) || CELLS.has(item.role) ? item.role : "clickable";
  if (!name && !CELLS.has(item.role)) item.states += hint(item.node as Element);
  // A day of a calendar repeats the end of its cell's name.
  if (item.name && CELLS.has(item.role))
    item.children = item.children.filter((child) => child.children.length || child.name !== item.name);
  if (item.name) return true;
  item.name = name.length > MAX_CLICKABLE_NAME_CHARS ? `${name.slice(0, MAX_CLICKABLE_NAME_CHARS)}…` : name;
  if (name.length <= MAX_CLICKABLE_NAME_CHARS) item.children = outermostRefs(item);
  return true;
}

/** A custom button often holds a plain one, and the two are one control. */
export function withoutTwin(item: Item): void {
  const [inner] = item.children;
  if (
    item.children.length === 1 &&
    inner!.role === item.role &&
    [item.name, ""].includes(inner!.name) &&
    item.role === "button"
  )
    item.children = inner!.children;
}

/** An item without a ref, or just its children if its own line would add nothing. */
export function simplified(item: Item, muted: boolean, options: SnapshotOptions): Item | Item[] {
  const { role, children } = item;
  if (!role || muted) return children;
  if (!children.length && !item.name && !item.value && !CELLS.has(role) && role !== "separator") return [];
  if (options.full || item.name || role === "row") return item;
  if (role === "group" || (role === "listitem" && !needsGrouping(children))) return children;
  return item;
}

export function hint(element: Element): string {
  const words = hintFor(element);
  return words && ` [hint=${JSON.stringify(words)}]`;
}

/** A list item gets a line if that tells which text a control belongs to. */
function needsGrouping(parts: Item[]): boolean {
  const telling = (part: Item) =>
    part.role === "text" ? /[\p{L}\p{N}]/u.test(part.value) : part.ref && part.role !== "link";
  return parts.length > 1 && parts.some(isRef) && parts.some(telling);
}

const descendants = (item: Item): Item[] => item.children.flatMap((child) => [child, ...descendants(child)]);
const outermostRefs = (item: Item): Item[] =>
  item.children.flatMap((child) => (child.ref ? child : outermostRefs(child)));

export function split(text: string, length: number): string[] {
  const pieces = [];
  let start = 0;
  while (text.length - start > length) {
    const space = text.slice(start, start + length + 1).lastIndexOf(" ");
    let end = start + (space > length / 2 ? space : length);
    if (/[\udc00-\udfff]/.test(text[end]!)) end--;
    pieces.push(text.slice(start, end).trim());
    start = end;
  }
  const last = text.slice(start).trim();
  return last ? [...pieces, last] : pieces;
}

/** Text whose white space matters, in pieces of whole lines. Each is a JSON string, unless it is one plain line. */
export function linesOf(text: string, length: number): string[] {
  text = hidden(text);
  if (text === flatten(text) && !text.startsWith('"')) return split(text, length);
  const pieces = [];
  for (let start = 0; start < text.length;) {
    let end = start + length >= text.length ? text.length : text.lastIndexOf("\n", start + length - 1) + 1;
    if (end <= start) end = start + length - Number(/[\udc00-\udfff]/.test(text[start + length]!));
    // Escapes make it longer.
    while (end - start > 1 && JSON.stringify(text.slice(start, end)).length > 1.5 * length)
      end = start + ((end - start) >> 1);
    const quoted = JSON.stringify(text.slice(start, end));
    pieces.push(
      quoted.replace(
        /[\u007f-\u009f\u2028\u2029]/g,
        (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`,
      ),
    );
    start = end;
  }
  return pieces;
}
