/** What a row holds, by column. */

import { eachChild, flatten, hidden, isShown, queryAll, Refusal } from "../../model/dom";
import { nameOf } from "../../model/names";
import { isPassword, roleOf } from "../../model/roles";
import { cellsOf, rowsOf } from "../grid";
import { shownText } from "../text";
import { childrenOf } from "./lists";

/** By a column's number in a table, and by its name elsewhere. */
export type Cells = Map<number | string, { text: string; url: string }>;
export type Field = [name: string, selector: string, attribute: string];

const HEADERS = "th, [role=columnheader]";
const WHOLE = "h1, h2, h3, h4, h5, h6, p, a, time, pre, input, select, textarea, img, [role=img], [itemprop]";

function linkIn(element: Element): string {
  const links = element.matches("a[href]") ? [element] : [...element.querySelectorAll("a[href]")];
  const leads = (link: Element) =>
    !link.getAttribute("href")!.startsWith("#") || /^#[/!]/.test(link.getAttribute("href")!);
  const addresses = links.filter(leads).map((link) => String((link as HTMLAnchorElement).href));
  return hidden([...new Set(addresses.filter((url) => /^(https?|mailto|tel|ftp):/.test(url)))].join(" "));
}

const valueOf = (element: Element) => ({ text: shownText(element).trim(), url: linkIn(element) });

/** A grid that draws only the columns in view numbers them. */
function numbered(row: Element): [number, Element][] {
  let column = 0;
  return cellsOf(row).map((cell, at, cells) => {
    column = Math.max(column + 1, cell === cells[at - 1] ? 0 : Number(cell.ariaColIndex));
    return [column, cell];
  });
}

function isHeader(row: Element): boolean {
  if (row.parentElement?.localName === "thead") return true;
  const cells = cellsOf(row).filter((cell) => cell.matches(HEADERS) || cell.textContent.trim());
  const heads = (cell: Element) => cell.matches(HEADERS) && cell.getAttribute("scope") !== "row";
  return cells.length > 0 && cells.every(heads);
}

export const isData = (row: Element) =>
  row.parentElement?.localName !== "tfoot" && row.ariaHidden !== "true" && cellsOf(row).length > 0 && !isHeader(row);

/** Adds the names of the columns that are drawn now. Stacked headers are joined, as in "2024 Q1". */
export function readHeaders(table: Element, names: Map<number, string>): void {
  const stacks = new Map<number, Set<Element>>();
  for (const row of rowsOf(table)) {
    if (isData(row)) break;
    const cells = isHeader(row) ? numbered(row) : [];
    const isTitle = cells.length > 1 && cells.every(([, cell]) => cell === cells[0]![1]);
    if (isTitle || (stacks.size && !cells.some(([, cell]) => cell.matches(HEADERS)))) continue;
    for (const [column, cell] of cells) stacks.set(column, (stacks.get(column) ?? new Set()).add(cell));
  }
  for (const [column, stack] of stacks) {
    if (!names.get(column)) names.set(column, flatten([...stack].map(headingOf).join(" ")));
  }
}

/** Without the controls that sort, filter or select by it. */
function headingOf(cell: Element): string {
  const hasWords = (element: Element) => !!element.textContent.trim();
  const icons = hasWords(cell) ? queryAll("a, button", cell).filter((control) => !hasWords(control)) : [];
  const iconNames = icons.map((icon) => nameOf(icon, roleOf(icon)).text);
  const controls = [...queryAll("input, select", cell).map(shownText), ...iconNames];
  const text = controls.reduce((rest, control) => rest.replace(control, ""), shownText(cell));
  return text.replace(/[▲▼△▽↑↓↕⇅\p{Private_Use}]/gu, "");
}

export const tableCells = (row: Element): Cells => new Map(numbered(row).map(([at, cell]) => [at, valueOf(cell)]));

function labelOf(part: Element): string {
  const stated = part.getAttribute("itemprop") ?? part.getAttribute("data-field") ?? part.getAttribute("name");
  if (stated && !/\d/.test(stated)) return stated;
  if (/^h\d$/.test(part.localName)) return "title";
  return part.classList[0] ?? { a: "link", img: "image" }[part.localName] ?? "text";
}

function hasOwnText(element: Element): boolean {
  let found = false;
  eachChild(element, element.localName, (child) => void (found ||= child instanceof Text && !!child.data.trim()));
  return found;
}

/** A card has no headers, so each of its parts is named after its markup. */
export function cardCells(card: Element): Cells {
  const cells: Cells = new Map();
  const add = (label: string, value: { text: string; url: string }) => {
    let name = label;
    for (let n = 2; cells.has(name); n++) name = `${label} ${n}`;
    if (value.text || value.url) cells.set(name, value);
  };
  const visit = (part: Element) => {
    const children = childrenOf(part);
    const wraps = part.matches("a, [itemscope]") && children.length > 0;
    if (part instanceof HTMLImageElement) {
      add(labelOf(part), { text: flatten(part.alt), url: /^https?:/.test(part.src) ? hidden(part.src) : "" });
    } else if (hasOwnText(part) || !children.length || (part !== card && part.matches(WHOLE) && !wraps)) {
      add(part === card ? "text" : labelOf(part), valueOf(part));
    } else {
      if (part.matches("a[href]")) add("link", { text: "", url: linkIn(part) });
      children.forEach(visit);
    }
  };
  visit(card);
  return cells;
}

function attributeOf(element: Element, name: string): string {
  if (name === "value" && "value" in element) return String(element.value);
  const value = element.getAttribute(name) ?? "";
  return value && (name === "href" || name === "src") ? (URL.parse(value, element.baseURI)?.href ?? value) : value;
}

export function fieldCells(row: Element, isInTable: boolean, fields: Field[]): Cells {
  const read = ([name, selector, attribute]: Field): string => {
    let matches: Element[];
    try {
      // A spanned or a pinned cell is a part of this row, though another element holds it.
      const apart = selector && isInTable ? cellsOf(row).filter((cell) => !row.contains(cell)) : [];
      const own = selector ? queryAll(selector, row) : [];
      const inApart = apart.flatMap((cell) => (cell.matches(selector) ? [cell] : queryAll(selector, cell)));
      matches = [...own, ...inApart, ...(!selector || row.matches(selector) ? [row] : [])];
    } catch {
      throw new Refusal("invalid_request", `cannot be read: the field ${JSON.stringify(name)} is not a CSS selector`);
    }
    // Whether a password field matches would itself tell something of its value.
    const found = matches.find((match) => !isPassword(match) && (attribute || isShown(match)));
    return !found ? "" : attribute ? hidden(attributeOf(found, attribute)) : shownText(found).trim();
  };
  return new Map(fields.map((field) => [field[0], { text: read(field), url: "" }]));
}

/** As pairs of a column's name and a value. A cell's link is in a column of its own, beside its text. */
export function named(cells: Cells, headers: Map<number, string>): [string, string][] {
  const isNumbered = typeof cells.keys().next().value === "number";
  const columns = isNumbered
    ? [...new Set([...headers.keys(), ...(cells.keys() as Iterable<number>)])].sort((a, b) => a - b)
    : [...cells.keys()];
  const row = new Map<string, string>();
  const add = (label: string, value: string) => {
    let name = label;
    for (let n = 2; row.has(name); n++) name = `${label} ${n}`;
    row.set(name, value);
    return name;
  };
  for (const column of columns) {
    const { text = "", url = "" } = cells.get(column) ?? {};
    const label = typeof column === "number" ? headers.get(column) || `column ${column}` : column;
    const name = text || isNumbered || !url ? add(label, text) : label;
    if (url) add(`${name} url`, url);
  }
  return [...row];
}
