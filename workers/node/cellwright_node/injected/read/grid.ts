/** A table's or an ARIA grid's rows as a person reads them: in order, whole, and with each span filled in. */

import { closest, eachChild } from "../model/dom";

export const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const ROWS = "tr, [role=row]";
const CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const IRREGULAR = "[rowspan], [colspan], [aria-rowspan], [aria-colspan], [aria-rowindex]";
const MAX_COLUMNS = 200;

interface Layout {
  /** One element for each row. A grid with pinned columns draws a row in several. */
  rows: Element[];
  cells: Map<Element, Element[]>;
}

let layouts = new Map<Element, Layout>();
let irregular = new Map<Element, boolean>();

/** Call this whenever the page may have changed. */
export function forgetTables(): void {
  layouts = new Map();
  irregular = new Map();
}

function outermost(root: Element, selector: string, found: Element[] = []): Element[] {
  eachChild(root, root.localName, (child) => {
    if (!(child instanceof Element) || getComputedStyle(child).display === "none") return;
    if (child.matches(selector)) found.push(child);
    // Some grids lay their own rows out in tables that have no meaning.
    else if (!child.matches(TABLES) || root.closest(TABLES)?.localName !== "table" || child.role === "presentation")
      outermost(child, selector, found);
  });
  return found;
}

function spanOf(cell: Element, axis: "row" | "col"): number {
  const stated = cell.getAttribute(`${axis}span`) ?? cell.getAttribute(`aria-${axis}span`);
  if (stated?.trim() === "0" && axis === "row") return Infinity;
  return Math.max(1, Math.min(axis === "col" ? MAX_COLUMNS : Infinity, Number(stated) || 1));
}

function inOrder(elements: Element[], attribute: string): Element[] {
  const index = (element: Element) => Number(element.getAttribute(attribute));
  return elements.every(index) ? elements.toSorted((a, b) => index(a) - index(b)) : elements;
}

function layOut(table: Element): Layout {
  const groups: Element[][] = [];
  for (const row of inOrder(outermost(table, ROWS), "aria-rowindex")) {
    const last = groups.at(-1);
    if (row.ariaRowIndex && last?.[0]!.ariaRowIndex === row.ariaRowIndex) last.push(row);
    else groups.push([row]);
  }
  const layout: Layout = { rows: [], cells: new Map() };
  let above: ({ cell: Element; left: number } | undefined)[] = [];
  for (const parts of groups) {
    const row = parts[0]!;
    if (row.localName === "tr" && row.parentElement !== layout.rows.at(-1)?.parentElement) above = [];
    const cells: Element[] = [];
    const carry = () => {
      for (let held; (held = above[cells.length]) && held.left-- > 0; ) cells.push(held.cell);
    };
    const own = parts.flatMap((part) => outermost(part, CELLS));
    for (const cell of inOrder(own, "aria-colindex")) {
      carry();
      for (let n = spanOf(cell, "col"); n > 0; n--) above[cells.push(cell) - 1] = { cell, left: spanOf(cell, "row") - 1 };
    }
    carry();
    layout.rows.push(row);
    for (const part of parts) layout.cells.set(part, cells);
  }
  return layout;
}

function layoutOf(table: Element): Layout {
  if (!layouts.has(table)) layouts.set(table, layOut(table));
  return layouts.get(table)!;
}

/** Whether its cells may stand elsewhere than their order in the markup says. */
export function isIrregular(table: Element): boolean {
  if (!irregular.has(table)) irregular.set(table, !!table.querySelector(IRREGULAR));
  return irregular.get(table)!;
}

export const tableOf = (element: Element) => closest(element, (outer) => outer.matches(TABLES) && outer.role !== "presentation");

export const rowsOf = (table: Element) => layoutOf(table).rows;

/** One for each column. A cell that spans several is there several times. */
export function cellsOf(row: Element): Element[] {
  const table = tableOf(row);
  return (table && isIrregular(table) && layoutOf(table).cells.get(row)) || outermost(row, CELLS);
}

/** Such as "19 of 5000", for a grid that says it has more rows than it draws. */
export function drawnRows(table: Element): string {
  const total = Number(table.ariaRowCount);
  const drawn = total ? rowsOf(table).length : 0;
  return total < 0 || drawn < total ? `${drawn} of ${total < 0 ? "many" : total}` : "";
}
