/**
 * Reads a list from top to bottom while it scrolls. A virtual list draws only a window of its rows, and gives their
 * elements to other rows, so each window is joined to the last at the last row that was taken: the anchor.
 */

import { nextFrame } from "../../input/scroll";
import { arm } from "../../input/settle";
import type { ListPlace, RowBatch } from "../../model/bridge";
import { bodyScrollsPage } from "../../model/clipping";
import { closest, Refusal } from "../../model/dom";
import { cellsOf, forgetTables, rowsOf } from "../grid";
import { cardCells, type Cells, type Field, fieldCells, isData, named, readHeaders, tableCells } from "./columns";
import { findList, type List } from "./lists";

const MAX_ROWS_A_CALL = 2000;
const LATE_CELL_FRAMES = 3;
const PLACEHOLDER = /^(loading\b.{0,20}|[.…]*)$/i;

const page = () => document.scrollingElement ?? document.documentElement;
const indexOf = (row: Element) => Number(row.ariaRowIndex ?? row.ariaPosInSet);
const textOf = (row: Element) =>
  row.textContent + [...row.querySelectorAll("input")].map((input) => input.value).join();
const isEmpty = (cells: Cells) => [...cells.values()].every(({ text, url }) => !text && !url);
const isPlaceholder = (cells: Cells) => [...cells.values()].every(({ text, url }) => !url && PLACEHOLDER.test(text));

function paneAround(inner: Element, axis: "X" | "Y"): Element | null {
  return closest(inner, (element) => {
    if (element === document.documentElement || element === page() || bodyScrollsPage(element)) return false;
    const room = axis === "Y" ? element.scrollHeight - element.clientHeight : element.scrollWidth - element.clientWidth;
    return room > 1 && ["auto", "scroll"].includes(getComputedStyle(element)[`overflow${axis}`]);
  });
}

/** A row as it was when it was read. `top` is from the top of all that its pane scrolls. */
interface Mark {
  element: Element;
  index: number;
  text: string;
  top: number;
  height: number;
}

class Reader {
  readonly #headers = new Map<number, string>();
  readonly #scrolledFrom = new Map<Element, [left: number, top: number]>();
  #list!: List;
  #pane!: Element;
  #first?: Mark;
  #anchor?: Mark;
  #passed = 0;
  #advanced = false;
  #hasGap = false;
  #wentBack = false;

  constructor(
    readonly place: ListPlace,
    readonly fields: Field[],
  ) {}

  /** Whether the list is on the page. */
  look(): boolean {
    forgetTables();
    const list = findList(this.place);
    if (!list) return false;
    this.#list = list;
    if (list.table) list.rows = list.rows.filter(isData);
    this.#pane = paneAround(list.rows[0] ?? list.box, "Y") ?? page();
    const isPlaced = list.rows[0] && getComputedStyle(list.rows[0]).position === "absolute";
    if (isPlaced && !list.rows.every(indexOf)) {
      const boxes = new Map(list.rows.map((row) => [row, row.getBoundingClientRect()]));
      list.rows.sort((a, b) => boxes.get(a)!.top - boxes.get(b)!.top || boxes.get(a)!.left - boxes.get(b)!.left);
    }
    return true;
  }

  async rewind(): Promise<void> {
    const pane = this.#pane;
    if (pane !== page()) {
      this.#remember(page());
      pane.scrollIntoView({ block: "nearest", behavior: "instant" });
    }
    await this.#scroll(pane, { top: Math.min(pane.scrollTop, Math.max(0, this.#topOf(this.#list.box))) });
  }

  /** Whether rows were added below those that were read, as by a "Load more" button. */
  hasGrown(): boolean {
    const stays = (mark?: Mark) => mark?.element.isConnected && textOf(mark.element) === mark.text;
    const rows = this.look() && stays(this.#first) && stays(this.#anchor) ? this.#list.rows : [];
    return rows[0] === this.#first?.element && rows.length > this.#passed;
  }

  async take(isPatient: boolean): Promise<RowBatch> {
    const rows = this.look() ? (await this.#drawn()).slice(0, MAX_ROWS_A_CALL) : [];
    const marks = rows.map((row) => this.#mark(row));
    const read = rows.map((row) => this.#cells(row));
    const isBusy = (row: Element, at: number) => row.ariaBusy === "true" || isPlaceholder(read[at]!);
    const busy = rows.findIndex(isBusy);
    if (isPatient && busy >= 0) marks.length = read.length = busy;
    if (this.#list.table && !this.fields.length) readHeaders(this.#list.table, this.#headers);
    await this.#sweep(marks, read);
    this.#first ??= marks[0];
    this.#anchor = marks.at(-1) ?? this.#anchor;
    this.#passed += marks.length;
    this.#advanced = marks.length > 0;
    this.#wentBack &&= !this.#advanced;
    return {
      rows: read.filter((cells) => !isEmpty(cells)).map((cells) => named(cells, this.#headers)),
      passed: marks.length,
      blank: busy >= 0,
      missing: this.#missing(),
      is_table: !!this.#list.table,
    };
  }

  /** Whether there was anywhere to go. */
  async scrollOn(): Promise<boolean> {
    const [pane, anchor, { rows, box }] = [this.#pane, this.#anchor, this.#list];
    let top = pane.scrollTop + 0.8 * pane.clientHeight;
    if (anchor && this.#hasGap) {
      this.#wentBack = true;
      top = anchor.top - 0.3 * pane.clientHeight;
    } else if (anchor && this.#advanced) {
      // The list will draw about as many rows above the view as it does now, and the anchor need only be among them.
      const above = Math.min(pane.clientHeight, Math.max(0, pane.scrollTop - this.#topOf(rows[0] ?? box)));
      top = Math.max(pane.scrollTop + 1, anchor.top + above - 2 * anchor.height);
    } else if (this.#topOf(box) + box.scrollHeight < pane.scrollTop) top = pane.scrollHeight;
    return (await this.#scroll(pane, { top })) || this.#advanced;
  }

  restore(): void {
    for (const [pane, [left, top]] of this.#scrolledFrom) pane.scrollTo({ left, top, behavior: "instant" });
  }

  #topOf(element: Element): number {
    const origin = this.#pane === page() ? 0 : this.#pane.getBoundingClientRect().top;
    return element.getBoundingClientRect().top - origin + this.#pane.scrollTop;
  }

  #mark(element: Element): Mark {
    const height = element.getBoundingClientRect().height;
    return { element, index: indexOf(element), text: textOf(element), top: this.#topOf(element), height };
  }

  #cells(row: Element): Cells {
    const isInTable = !!this.#list.table;
    if (this.fields.length) return fieldCells(row, isInTable, this.fields);
    return isInTable ? tableCells(row) : cardCells(row);
  }

  /** The new rows, once they have their cells, which a grid may draw some frames later. */
  async #drawn(): Promise<Element[]> {
    for (let frames = 0; ; frames++) {
      const [rows, table] = [this.#fresh(), this.#list.table];
      if (!table || !rows[0]?.ariaRowIndex || frames === LATE_CELL_FRAMES) return rows;
      const width = Math.max(
        ...rowsOf(table)
          .slice(0, 5)
          .map((row) => cellsOf(row).length),
      );
      if (rows.every((row) => cellsOf(row).length >= width)) return rows;
      await nextFrame();
      if (!this.look()) return [];
    }
  }

  /** The rows below the anchor. None if the list has jumped past it. */
  #fresh(): Element[] {
    const [{ rows }, anchor, first] = [this.#list, this.#anchor, this.#first];
    this.#hasGap = false;
    if (rows.length && rows.every(indexOf)) return this.#freshByIndex(rows.toSorted((a, b) => indexOf(a) - indexOf(b)));
    if (!anchor || !first || !rows[0]) return rows;
    const keepsAll = rows[0] === first.element && rows[this.#passed - 1] === anchor.element;
    if (keepsAll && Math.abs(this.#topOf(rows[0]) - first.top) < first.height / 2 + 1) return rows.slice(this.#passed);
    const away = (row: Element) => Math.abs(this.#topOf(row) - anchor.top);
    const same = rows.filter((row) => textOf(row) === anchor.text);
    const found = same.length ? same.reduce((best, row) => (away(row) <= away(best) ? row : best)) : undefined;
    const below = rows.filter((row) => this.#topOf(row) > anchor.top + anchor.height / 2);
    // A twin of the anchor is not the anchor, if the window begins below where that was.
    this.#hasGap = below.length === rows.length && !this.#wentBack;
    return this.#hasGap ? [] : found ? rows.slice(rows.indexOf(found) + 1) : below;
  }

  /** A pinned or a focused row is drawn wherever the list is, so only an unbroken run counts until the end. */
  #freshByIndex(rows: Element[]): Element[] {
    const last = this.#anchor?.index;
    const later = rows.filter((row) => indexOf(row) > (last ?? 0));
    if (!later[0]) return [];
    const pane = this.#pane;
    const joins = last === undefined || indexOf(later[0]) === last + 1;
    const isAtEnd = pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 2;
    if (!joins && !this.#wentBack) {
      this.#hasGap = !rows.some((row) => indexOf(row) === last);
      if (this.#hasGap || !isAtEnd) return [];
    }
    const broken = later.findIndex((row, at) => indexOf(row) !== indexOf(later[0]!) + at);
    return broken < 0 || isAtEnd ? later : later.slice(0, broken);
  }

  /** A wide grid draws only the columns in view, so it is scrolled across for the rest of these rows. */
  async #sweep(marks: Mark[], read: Cells[]): Promise<void> {
    const [table, sample] = [this.#list.table, marks[0]?.element];
    if (!table || !sample?.ariaRowIndex || cellsOf(sample).length >= (Number(table.ariaColCount) || Infinity)) return;
    const pane = cellsOf(sample)
      .map((cell) => paneAround(cell, "X"))
      .find(Boolean);
    if (!pane) return;
    const byIndex = new Map(marks.map((mark, at) => [mark.index, read[at]!]));
    const gather = async (left: number) => {
      if (!(await this.#scroll(pane, { left }))) return false;
      await nextFrame();
      if (!this.look()) return false;
      if (!this.fields.length) readHeaders(table, this.#headers);
      for (const row of this.#list.rows) {
        const known = byIndex.get(indexOf(row));
        for (const [column, value] of known ? this.#cells(row) : [])
          if (!known!.get(column)?.text) known!.set(column, value);
      }
      return true;
    };
    const [start, stride] = [pane.scrollLeft, 0.8 * pane.clientWidth];
    for (const direction of [1, -1]) {
      let left = start + direction * stride;
      const hasRoom = direction > 0 ? start < pane.scrollWidth - pane.clientWidth - 1 : start > 0;
      while ((hasRoom || getComputedStyle(pane).direction === "rtl") && (await gather(left)))
        left += direction * stride;
    }
  }

  /** How many more rows the list says that it has. */
  #missing(): number {
    const { table, rows } = this.#list;
    const total = Number(table?.ariaRowCount ?? rows[0]?.ariaSetSize);
    const others = table ? rowsOf(table).length - rows.length : 0;
    return total > 0 ? Math.max(0, total - others - this.#passed) : 0;
  }

  #remember(pane: Element): void {
    if (!this.#scrolledFrom.has(pane)) this.#scrolledFrom.set(pane, [pane.scrollLeft, pane.scrollTop]);
  }

  async #scroll(pane: Element, to: { left?: number; top?: number }): Promise<boolean> {
    const [left, top] = [pane.scrollLeft, pane.scrollTop];
    this.#remember(pane);
    pane.scrollTo({ ...to, behavior: "instant" });
    if (pane.scrollLeft === left && pane.scrollTop === top) return false;
    arm();
    await nextFrame();
    return true;
  }
}

let reader: Reader | undefined;

function current(): Reader {
  if (!reader) throw new Refusal("stale_ref", "is on a page that has changed since its rows were being read");
  return reader;
}

export async function openRows(place: ListPlace, fields: Field[], mayGoOn: boolean) {
  if (mayGoOn && reader?.hasGrown()) return "grown";
  const opened = new Reader(place, fields);
  if (!opened.look()) return "absent";
  await (reader = opened).rewind();
  return "opened";
}

export const takeRows = (isPatient: boolean) => current().take(isPatient);

export const scrollRows = () => current().scrollOn();

export const restoreScroll = () => reader?.restore();
