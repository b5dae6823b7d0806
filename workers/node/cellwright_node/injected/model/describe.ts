/** A target in terms that outlast its document: for the record, for approvals and for replay. */

import { watchText } from "../read/signs";
import type { Traits } from "./bridge";
import { closest, flatten, isShown, listensForClicks, queryAll, shorten } from "./dom";
import { nameOf, textOf } from "./names";
import { itemOf } from "./refs";
import { CONTROLS, isSensitive, roleOf } from "./roles";
import { submits, traitsOf } from "./traits";

const FORMS = "form, fieldset, dialog, [role=form], [role=dialog]";
export const HEADINGS = "h1, h2, h3, h4, h5, h6, [role=heading]";
const MAX_HEADING_SEARCH = 300;
const MAX_KIN = 1000;
const MAX_FIELDS = 100;
const MAX_TWINS = 10;

export const headingText = (heading: Element) => shorten(flatten(heading.textContent), 200);
const formName = (form: Element) =>
  shorten(nameOf(form, "form").text || form.getAttribute("name") || form.getAttribute("id") || "", 200);

/** Every text that `outline` could give as an element's form or heading. */
export const sectionNames = () => [...queryAll(FORMS).map(formName), ...queryAll(HEADINGS).map(headingText)];

/** Nearest first, each with whether it is in a box of its own, as a banner's is. */
export function headingsBefore(element: Element, most: number): [string, boolean][] {
  let budget = MAX_HEADING_SEARCH;
  const found: [string, boolean][] = [];
  closest(element, (outer) => {
    let node = outer.previousElementSibling;
    for (; node && found.length < most && budget-- > 0; node = node.previousElementSibling) {
      const inner = node.childElementCount < 10 ? [...node.querySelectorAll(`:scope > :is(${HEADINGS})`)] : [];
      const heading = node.matches(HEADINGS) ? node : inner.at(-1);
      const boxed = heading !== node && (node.childElementCount > 1 || node.matches("aside, nav, section"));
      if (heading) found.push([headingText(heading), boxed && heading.localName !== "h1"]);
    }
    return found.length >= most;
  });
  return found;
}

/** A click on the icon in a button is a click on the button. */
export function controlAround(element: Element): Element {
  const control = closest(element, (outer) => outer.localName === "label" || CONTROLS.has(roleOf(outer)));
  if (control instanceof HTMLLabelElement) return control.control ?? control;
  return control ?? closest(element, (outer) => outer !== document.body && listensForClicks(outer)) ?? element;
}

export function outline(element: Element) {
  const role = roleOf(element);
  const isPage = element === document.body || element === document.documentElement;
  const name = nameOf(element, role).text || (CONTROLS.has(role) || isPage ? "" : textOf(element));
  const item = itemOf(element);
  const form = closest(element, (outer) => outer.matches(FORMS));
  return {
    role: role || "clickable",
    name: shorten(name, 300),
    tag: element.localName,
    type: element.getAttribute("type"),
    sensitive: isSensitive(element),
    context: {
      row: item ? shorten(textOf(item), 300) : "",
      form: form ? formName(form) : "",
      heading: headingsBefore(element, 1)[0]?.[0] ?? "",
    },
  };
}

/** The others of its tag that say the same, and send under no other name. Among too many, it is taken to have one. */
function namesakesOf(element: Element, name: string): Element[] | null {
  const isField = element.matches("input, select, textarea");
  const kin = (element.getRootNode() as Document | ShadowRoot).querySelectorAll(CSS.escape(element.localName));
  if (kin.length > (isField ? MAX_FIELDS : MAX_KIN)) return null;
  const text = element.textContent.trim();
  const sentAs = (control: Element) => control.getAttribute("name")?.replace(/\d+/g, "");
  const own = sentAs(element);
  return [...kin].filter(
    (other) =>
      other !== element &&
      (!own || (sentAs(other) || own) === own) &&
      (isField || (other.childElementCount === element.childElementCount && other.textContent.trim() === text)) &&
      (!isField || other.getAttribute("type") === element.getAttribute("type")) &&
      isShown(other) &&
      ((!isField && text !== "") || nameOf(other, roleOf(other)).text === name),
  );
}

function hasNumberedNeighbour(element: Element): boolean {
  const item = itemOf(element);
  const shape = (row: Element) => row.textContent.replace(/[\d\s]+/g, "");
  const rows = item?.parentElement ? [...item.parentElement.children].slice(0, MAX_FIELDS) : [];
  const own = item && shape(item);
  return rows.some((row) => row !== item && shape(row) === own);
}

/** With all that a routine needs to find it again, and to know when it cannot. */
export function describe(element: Element) {
  watchText();
  const seen = outline(element);
  const isControl = CONTROLS.has(seen.role);
  const traits = traitsOf(element, seen.name, isControl);
  const namesakes = namesakesOf(element, seen.name);
  const isTwin = (other: Element) =>
    JSON.stringify([outline(other), traitsOf(other, seen.name, isControl)]) === JSON.stringify([seen, traits]);
  const row = itemOf(element)?.textContent;
  const suspects = (namesakes ?? []).filter((other) => other.id === element.id && itemOf(other)?.textContent === row);
  // Links to one address do the same, and so do a form's buttons that send the same.
  const interchangeable = seen.role === "link" ? traits.address : submits(element) && traits.name;
  const evidence: Traits = {
    ...traits,
    namesakes: namesakes?.length ?? 1,
    twins: interchangeable ? 0 : suspects.slice(0, MAX_TWINS).filter(isTwin).length,
    numbered_rows: hasNumberedNeighbour(element),
  };
  return { ...seen, evidence };
}
