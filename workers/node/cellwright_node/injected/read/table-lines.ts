/** The lines of a table: one for each row where that will do, in the order on screen. */

import type { SnapshotOptions } from "../model/bridge";
import { flatten, shorten } from "../model/dom";
import { refer } from "../model/refs";
import { cellsOf, isIrregular, tableOf } from "./grid";
import { CELLS, type Item } from "./items";
import { shownText } from "./text";

export { CELLS };

const MAX_REPEATED_CHARS = 100;

/** Any cell of a grid can be clicked. A day has a line of its own, and a cell of data only when it is asked for. */
export function hasOwnRef(cell: Element, options: SnapshotOptions, invites: boolean): boolean {
  if (options.full || options.detailed || (cell.role === "columnheader" && cell.hasAttribute("tabindex"))) return true;
  if (cell.localName === "th" || cell.role === "columnheader") return invites;
  if (cell.matches("[aria-label], [aria-labelledby], [data-date], [data-day]")) return true;
  const row = [...(cell.parentElement?.children ?? [])];
  return row.length > 2 && row.every((other) => other.textContent.trim().length <= 2);
}

const textIn = (cell: Item) => cell.children.map((child) => child.value).join(" ") || cell.name;
const isText = (item: Item) => item.role === "text";

/** Puts the row's cells in their columns, and repeats those that reach into it from above or from the left. */
function fillSpans(row: Item): void {
  const table = tableOf(row.node as Element);
  if (!table || !isIrregular(table)) return;
  const cells = cellsOf(row.node as Element);
  const own = new Map(row.children.map((child) => [child.node, child]));
  if (new Set(cells).size < 2 || !row.children.every((child) => cells.includes(child.node as Element))) return;
  row.children = cells.flatMap((cell, column) => {
    const item = own.get(cell);
    if (item && cells[column - 1] !== cell) return item;
    if (item?.children.some((child) => child.ref) || (item && textIn(item).length > MAX_REPEATED_CHARS)) return [];
    // A grid with pinned columns draws the rest of this row elsewhere.
    if (!item && !cell.matches("[rowspan], [aria-rowspan]")) return [];
    const value = shorten(flatten(shownText(cell)), MAX_REPEATED_CHARS);
    const echo = { ...row, name: "", states: "", ref: 0, children: [], piece: column + 2 };
    return { ...echo, role: "cell", children: value ? [{ ...echo, role: "text", value }] : [] };
  });
}

/** Cells that hold only text become one text. Their grid's row then has the ref. */
function compact(row: Item, options: SnapshotOptions, inGrid: boolean): void {
  const isPlain = (cell: Item) => CELLS.has(cell.role) && !cell.ref && cell.children.every(isText);
  const cells = row.children;
  const joins = (texts: Item[]) => texts.map(textIn).join(" | ");
  if (inGrid && !row.ref && cells.some((cell) => isPlain(cell) && cell.role !== "columnheader"))
    row.ref = refer(row.node as Element);
  if (cells.every(isPlain) && joins(cells).length <= options.pieceChars) {
    row.children = [
      {
        ...row,
        ref: 0,
        name: "",
        states: "",
        role: "text",
        value: joins(cells),
        zone: cells[0]?.zone ?? row.zone,
        children: [],
        piece: 1,
      },
    ];
    return;
  }
  row.children = [];
  cells.forEach((cell, n) => {
    const last = row.children.at(-1);
    if (inGrid && isPlain(cell) && n > 0 && isPlain(cells[n - 1]!) && last!.value.length < options.pieceChars / 2)
      last!.value += ` | ${textIn(cell)}`;
    else if (inGrid && isPlain(cell))
      row.children.push({ ...cell, role: "text", name: "", value: textIn(cell), children: [] });
    else
      row.children.push(
        CELLS.has(cell.role) && !cell.ref && cell.children.length === 1 && cell.children[0]!.ref
          ? cell.children[0]!
          : cell,
      );
  });
}

/** A grid adds rows to its markup as they scroll into view, wherever they belong. */
function sortRows(items: Item[]): Item[] {
  const index = (item: Item) => (item.role === "row" ? Number((item.node as Element).ariaRowIndex) : 0);
  const rows = items.filter(index).sort((a, b) => index(a) - index(b));
  return items.map((item) => (index(item) ? rows.shift()! : item));
}

export function arrange(item: Item, options: SnapshotOptions, inGrid: boolean): void {
  if (item.role !== "row")
    return void (inGrid || item.role === "table" ? (item.children = sortRows(item.children)) : 0);
  if (!item.children.length) return;
  fillSpans(item);
  if (!options.full && !item.name) compact(item, options, inGrid);
}
