/** The items of a snapshot's tree, and the rules for which of them deserve a line. */

import { flatten } from "../model/dom";
import type { SnapshotOptions } from "../model/bridge";
import { hintFor } from "../model/hints";
import { Zone } from "./zones";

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
const CELLS = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const isRef = (item: Item) => item.ref > 0;

/** Names a card or a row by its text, unless it only wraps controls that speak for themselves. */
export function becomesClickable(item: Item, sure: boolean): boolean {
  const inside = descendants(item);
  const controls = inside.filter(isRef);
  const text = inside.map((part) => (part.ref ? "" : `${part.name} ${part.value}`)).join(" ");
  const name = item.name || flatten(text);
  if (controls.length && (!sure || !name || controls.length > 8)) return false;
  item.role =
    ["row", "listitem", "heading", "img"].includes(item.role) || CELLS.has(item.role) ? item.role : "clickable";
  if (!name) item.states += hint(item.node as Element);
  if (item.name) return true;
  item.name = name.length > MAX_CLICKABLE_NAME_CHARS ? `${name.slice(0, MAX_CLICKABLE_NAME_CHARS)}…` : name;
  if (name.length <= MAX_CLICKABLE_NAME_CHARS) item.children = outermostRefs(item);
  return true;
}

/** An item without a ref, or just its children if its own line would add nothing. */
export function simplified(item: Item, muted: boolean, options: SnapshotOptions): Item | Item[] {
  const { role, children } = item;
  if (!role || muted) return children;
  if (!children.length && !item.name && !item.value && !CELLS.has(role) && role !== "separator") return [];
  if (options.full || item.name) return item;
  if (role === "group" || (role === "listitem" && !needsGrouping(children))) return children;
  if (role !== "row") return item;
  const isPlain = (cell: Item) => CELLS.has(cell.role) && !cell.ref && cell.children.every((c) => c.role === "text");
  const text = (cell: Item) => cell.children.map((child) => child.value).join(" ") || cell.name;
  const joined = children.every(isPlain) ? children.map(text).join(" | ") : null;
  if (joined !== null && joined.length <= options.pieceChars) {
    const zone = children[0]?.zone ?? Zone.Screen;
    item.children = [{ ...item, role: "text", value: joined, zone, children: [], piece: 1 }];
  } else
    item.children = children.flatMap((cell) =>
      CELLS.has(cell.role) && !cell.ref && cell.children.length === 1 && cell.children[0]!.ref ? cell.children : cell,
    );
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
