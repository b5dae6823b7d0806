/** Finding the table or the repeated cards that a target holds, on this page and on those that follow it. */

import type { ListPlace } from "../../model/bridge";
import { eachChild, isShown, lineage, parentOf, queryAll, Refusal, UNDRAWN } from "../../model/dom";
import { rowsOf, tableOf, TABLES } from "../grid";

const LISTS = "ul, ol, [role=list], [role=listbox], [role=feed], [role=tree]";
/** These differ between rows, or between pages. */
const CHANGING = /\d|odd|even|active|selected|current|first|last|focus|hover|loading|disabled/i;
const MAX_SEARCHED = 50_000;

const lastFound = new Map<string, Element>();

const steadyClasses = (element: Element) => [...element.classList].filter((name) => !CHANGING.test(name));

function stepTo(element: Element): string {
  const tag = CSS.escape(element.localName);
  const id = element.getAttribute("id");
  if (id && !CHANGING.test(id)) return `${tag}#${CSS.escape(id)}`;
  const [name] = steadyClasses(element);
  return name ? `${tag}.${CSS.escape(name)}` : tag;
}

/** A selector that is likely to find the element's counterpart on the next page. */
export function selectorFor(element: Element): string {
  const steps: string[] = [];
  for (let at: Element | null = element; at && steps.length < 4; at = at.parentElement) steps.unshift(stepTo(at));
  return steps.join(" > ");
}

export const shownMatches = (selector: string) => queryAll(selector).filter(isShown);

export function childrenOf(parent: Element): Element[] {
  const children: Element[] = [];
  eachChild(parent, parent.localName, (child) => {
    if (child instanceof Element && !UNDRAWN.has(child.localName) && isShown(child)) children.push(child);
  });
  return children;
}

function commonest(names: string[]): [name: string, count: number] {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best), ["", 0]);
}

/** The selector of what repeats among these siblings. */
function repeated(siblings: Element[]): string {
  const [tag] = commonest(siblings.map((sibling) => sibling.localName));
  const alike = siblings.filter((sibling) => sibling.localName === tag);
  const [name, count] = commonest(alike.flatMap(steadyClasses));
  return CSS.escape(tag) + (tag !== "li" && count > 0.6 * alike.length ? `.${CSS.escape(name)}` : "");
}

const follow = (root: Element, path: string[]) =>
  path.reduce((level, step) => level.flatMap(childrenOf).filter((child) => child.matches(step)), [root]);

/** The columns of a page's layout repeat too, but one of them has nearly all the text. */
function weight(items: Element[]): number {
  const sizes = items.map((item) => 1 + item.textContent.replace(/\s+/g, "").length);
  return sizes.reduce((sum, size) => sum + size, 0) - sizes.reduce((most, size) => Math.max(most, size), 0);
}

/** Cards are often laid out in lines of a few each. */
function intoLines(root: Element, path: string[]): string[] {
  const lines = follow(root, path).map(childrenOf);
  if ((lines[0]?.length ?? 0) < 2 || path.at(-1) === "li") return path;
  const cards = lines.flat();
  const step = repeated(cards);
  const shape = (card: Element) => [...card.querySelectorAll("*")].slice(0, 3).map((part) => part.localName);
  const first = shape(cards[0]!);
  const isCard = (card: Element) => card.matches(step) && shape(card).join() === first.join();
  return step.includes(".") && first.length > 1 && cards.every(isCard) ? [...path, step] : path;
}

/** The steps from the root down to each card, or to the table. */
function pathToRows(root: Element, field: string): string[] {
  if (tableOf(root) && !root.matches("td, th") && (root.matches(TABLES) || root.querySelector("tr, [role=row]")))
    return [];
  if (root.matches(LISTS) && root.querySelector(":scope > li")) return ["li"];
  const hasField = (item: Element) => !field || item.matches(field) || item.querySelector(field);
  let best = { weight: 0, path: [] as string[] };
  const queue = [{ element: root, path: [] as string[] }];
  for (const { element, path } of queue) {
    const isTable = element.matches(TABLES) && element.role !== "presentation" && !element.querySelector(TABLES);
    const children = isTable ? [] : childrenOf(element);
    const step = children.length ? repeated(children) : "";
    const items = isTable ? rowsOf(element) : children.filter((child) => child.matches(step));
    const found = items.some(hasField) ? (isTable ? 2 * weight(items) + 1 : weight(items)) : 0;
    if (found > best.weight) best = { weight: found, path: isTable ? path : [...path, step] };
    if (queue.length > MAX_SEARCHED) continue;
    for (const child of children) {
      if (child.matches("nav, select, svg") || !(child.firstElementChild || child.shadowRoot)) continue;
      queue.push({ element: child, path: [...path, stepTo(child)] });
    }
  }
  if (best.weight) return follow(root, best.path)[0]?.matches(TABLES) ? best.path : intoLines(root, best.path);
  if (root.matches(LISTS) || !root.textContent.trim() || (field && childrenOf(root).some(hasField))) return ["*"];
  throw new Refusal("wrong_element", "holds no table and nothing that repeats. Leave out rows to get its text");
}

export function placeList(root: Element | null, selector: string | null, field: string): ListPlace {
  root ??= document.body;
  const path = pathToRows(root, field);
  selector ??= selectorFor(root);
  lastFound.set(selector, root);
  return { selector, index: Math.max(0, shownMatches(selector).indexOf(root)), path };
}

/** Whether the several elements that a selector matches are rows, and not lists of which one was meant. */
export function areRows(selector: string): boolean {
  const matches = shownMatches(selector);
  return matches.length > 1 && !matches.some((match) => match.matches(`${TABLES}, ${LISTS}, tbody`));
}

export interface List {
  /** What holds all the rows. */
  box: Element;
  table: Element | null;
  rows: Element[];
}

/** Without a path, the selector matches the rows themselves. */
export function findList({ selector, index, path }: ListPlace): List | null {
  if (!path) {
    const rows = shownMatches(selector);
    return rows[0]
      ? { box: parentOf(rows[0]) ?? rows[0], table: isRow(rows[0]) ? tableOf(rows[0]) : null, rows }
      : null;
  }
  const known = lastFound.get(selector);
  const root = known?.isConnected && isShown(known) ? known : shownMatches(selector)[index];
  if (!root) return null;
  lastFound.set(selector, root);
  const found = follow(root, path);
  if (path.length && !found[0]?.matches(TABLES)) return { box: root, table: null, rows: found };
  const box = found.reduce((best, other) => (other.textContent.length > best.textContent.length ? other : best));
  const table = tableOf(box)!;
  const inBox = (row: Element) => box === table || [...lineage(row)].includes(box);
  return { box, table, rows: rowsOf(table).filter(inBox) };
}

const isRow = (element: Element) => element.matches("tr, [role=row]");
