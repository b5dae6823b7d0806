/** What tells an element from its look-alikes, in any language: its attributes, its form, its icon and its row. */

import type { Traits } from "./bridge";
import { closest, flatten, isShown, lineage, shadowOf, shorten, UNDRAWN } from "./dom";
import { nameOf, textOf } from "./names";
import { itemOf } from "./rows";

const GROUPS = "form, fieldset, dialog, [role=form], [role=dialog], [role=alertdialog], [role=region], section";
export const DIALOGS = "dialog, [role=dialog], [role=alertdialog]";
const FIELDS = "input:not([type=hidden], [type=submit], [type=button]), select, textarea";
const TEST_IDS = ["data-testid", "data-test", "data-qa", "data-cy"];
const ICON_ATTRIBUTES = ["src", "href", "xlink:href", "d", "data-icon", "icon", "data-action", "onclick"];
const FORMATTING = "b, i, em, strong, mark, u, sub, sup, wbr, span:not([class]), [class*=highlight], [class*=match]";
const STATE = /hover|focus|active|selected|pressed|open|dirty|touched|pristine|valid/i;
const MAX_CELLS = 20;
const MAX_CLIMB = 6;
const MAX_PARTS = 300;

const attribute = (element: Element, name: string) => shorten(element.getAttribute(name) ?? "", 200);
const classesOf = (element: Element) => [...element.classList].filter((name) => !STATE.test(name)).slice(0, 12);

export const submits = (element: Element) =>
  (element instanceof HTMLButtonElement || element instanceof HTMLInputElement) &&
  ["submit", "image"].includes(element.type) &&
  !!element.form;

export const formOf = (element: Element) =>
  (element.matches("button, input, select, textarea") && (element as HTMLInputElement).form) || element.closest("form");

/** Where a link leads or a form is sent, without the origin if that is the page's own. */
export function addressOf(element: Element): string {
  const given = element.matches("a[href]")
    ? element.getAttribute("href")
    : (element.getAttribute("formaction") ?? formOf(element)?.getAttribute("action"));
  if (!given || /^\s*(#!?|javascript:.*)?\s*$/is.test(given) || !URL.canParse(given, document.baseURI)) return "";
  if (given.startsWith("#")) return shorten(given, 500);
  const url = new URL(given, document.baseURI);
  if (!url.protocol.startsWith("http")) return "";
  return shorten(`${url.origin === location.origin ? "" : `//${url.host}`}${url.pathname}${url.search}${url.hash}`, 500);
}

/** A list that has shrunk no longer looks like one, so the nearest box with more text stands in for its row. */
export function rowOf(element: Element): Element | null {
  const item = itemOf(element);
  if (item) return item;
  const own = flatten(element.textContent).length;
  const box = [...lineage(element)]
    .slice(1, MAX_CLIMB)
    .find((outer) => outer.childElementCount > MAX_CELLS || flatten(outer.textContent).length > own);
  return box && box.childElementCount <= MAX_CELLS ? box : null;
}

/** A row's separate texts. A word in bold, or one that a search has highlighted, stays with its neighbours. */
export function cellsOf(row: Element): string[] {
  const texts = [""];
  let budget = MAX_PARTS;
  const read = (parent: Node) => {
    for (let node = parent.firstChild; node && budget-- > 0; node = node.nextSibling) {
      if (node instanceof Text) texts[texts.length - 1] += node.data;
      if (!(node instanceof Element) || UNDRAWN.has(node.localName)) continue;
      if (node.matches("select, textarea, [contenteditable], [hidden]")) continue;
      const apart = !node.matches(FORMATTING);
      if (apart) texts.push("");
      else if (node.previousSibling instanceof Element) texts[texts.length - 1] += " ";
      read(shadowOf(node) ?? node);
      if (apart) texts.push("");
    }
  };
  read(shadowOf(row) ?? row);
  return texts
    .map((text) => shorten(flatten(text), 150))
    .filter(Boolean)
    .slice(0, MAX_CELLS);
}

/** The names of the forms and dialogs around it. A dialog with no name goes by its question. */
function groupsOf(element: Element): string[] {
  const names = [...lineage(element)]
    .slice(1)
    .filter((outer) => outer.matches(GROUPS))
    .map((group) => nameOf(group, "form").text || (group.matches(DIALOGS) ? (cellsOf(group)[0] ?? "") : ""));
  return names
    .filter(Boolean)
    .map((name) => shorten(name, 200))
    .slice(0, 6);
}

function titleOver(element: Element): string {
  const scope = closest(element, (outer) => outer.matches(DIALOGS)) ?? document;
  const before = [...scope.querySelectorAll("h1")]
    .slice(0, 50)
    .filter((title) => title.compareDocumentPosition(element) === Node.DOCUMENT_POSITION_FOLLOWING && isShown(title));
  return shorten(flatten(before.at(-1)?.textContent ?? ""), 200);
}

/** A digest of what is drawn on it, since a drawing can be long. */
function iconOf(element: Element): string {
  const parts = [element, ...[...element.querySelectorAll("*")].slice(0, 8)].flatMap((part) => [
    ...ICON_ATTRIBUTES.filter((name) => name !== "href" || part.localName !== "a").map((name) =>
      (part.getAttribute(name) ?? "").replace(name === "onclick" ? /\d+/g : /\?.*/s, ""),
    ),
    ...[getComputedStyle(part, "::before").content, getComputedStyle(part).backgroundImage].map((style) =>
      style.replace(/^(none|normal)$|\w+:\/\/[^/]*/g, ""),
    ),
    part === element ? "" : classesOf(part).join(" "),
  ]);
  const drawn = parts.filter(Boolean).join("|");
  let digest = 0;
  for (const sign of drawn.slice(0, 20_000)) digest = (Math.imul(digest, 31) + sign.codePointAt(0)!) >>> 0;
  return drawn && digest.toString(36);
}

/** What a value is called: the head of its column, or else the text just before it. */
function labelOf(element: Element): string {
  const cell = element.closest("td");
  const head = cell?.closest("table")?.tHead?.rows[0]?.cells[cell.cellIndex];
  if (head) return shorten(textOf(head), 100);
  for (const outer of [...lineage(element)].slice(0, 2)) {
    for (let node = outer.previousSibling, tries = 4; node && tries--; node = node.previousSibling) {
      const text = node instanceof Element ? (node.childElementCount < 5 ? textOf(node) : "") : node.textContent;
      if (!(node instanceof Comment) && text?.trim()) return shorten(flatten(text), 100);
    }
  }
  return "";
}

export function traitsOf(element: Element, name: string, isControl: boolean): Traits {
  const form = formOf(element);
  const row = rowOf(element);
  const fields = form ? [...form.querySelectorAll(FIELDS)].slice(0, 12) : [];
  const hasFixedValue = element.matches("button, input:is([type=submit], [type=radio], [type=checkbox])");
  return {
    id: attribute(element, "id"),
    name: attribute(element, "name"),
    // The value of a submit input is its label, which is compared as its name.
    value: hasFixedValue && attribute(element, "value") !== name ? attribute(element, "value") : "",
    test_id: TEST_IDS.map((each) => attribute(element, each)).find(Boolean) ?? "",
    address: addressOf(element),
    form_id: form ? attribute(form, "name") || attribute(form, "id") : "",
    fields: fields.map((field) => attribute(field, "name")).filter(Boolean),
    groups: groupsOf(element),
    title: titleOver(element),
    icon: name ? "" : iconOf(element),
    classes: name && isControl ? [] : classesOf(element).map((each) => shorten(each, 200)),
    label: isControl ? "" : labelOf(element),
    cells: row ? cellsOf(row) : [],
  };
}
