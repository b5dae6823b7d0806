/** The elements that a routine's target might have become. `page/read/match.py` chooses among them. */

import type { Wanted } from "../model/bridge";
import { controlAround, HEADINGS, headingsBefore, headingText, outline, sectionNames } from "../model/describe";
import { flatten, holds, isShown, listensForClicks, queryAll, shorten, UNDRAWN } from "../model/dom";
import { labelsOf, nameOf, textOf } from "../model/names";
import { refer } from "../model/refs";
import { CONTROLS, roleOf } from "../model/roles";
import { addressOf, cellsOf, formOf, rowOf, submits, traitsOf } from "../model/traits";

const MAX_CANDIDATES = 3000;
const MAX_HEADINGS = 12;
const ALWAYS_DESCRIBED = 50;

const fold = (text: string) => text.normalize("NFKC").toLowerCase();
const squash = (text: string) => fold(text).replace(/[^\p{L}\p{N}]+/gu, "");
const ownText = (element: Element) =>
  [...element.childNodes].map((node) => (node instanceof Text ? node.data : "")).join(" ");

/** Styled checkboxes and file inputs hide behind their labels. */
const isUsable = (element: Element) =>
  isShown(element) ||
  element.matches("input[type=file]") ||
  (element.matches("input[type=checkbox], input[type=radio]") && labelsOf(element).some(isShown));

/** What a person would read on it, which its accessible name may override. */
const shownText = (element: Element) => element.getAttribute("placeholder") ?? textOf(element);

const handlesOf = (element: Element) => [
  ...["id", "name", "data-testid"].map((name) => element.getAttribute(name)),
  element.localName === "a" ? addressOf(element) : null,
];

/** The same for two controls that do the same. Empty for one that only runs a script. */
function destinationOf(element: Element): string {
  if (submits(element) && element.hasAttribute("name") && !listensForClicks(element)) {
    const sent = ["name", "value", "formaction"].map((name) => element.getAttribute(name));
    return JSON.stringify([[...document.querySelectorAll("form")].indexOf(formOf(element)!), ...sent]);
  }
  const scripted = /^\s*(#!?|javascript:.*)?\s*$/is.test(element.getAttribute("href") ?? "");
  return element instanceof HTMLAnchorElement && !scripted && !listensForClicks(element) ? element.href : "";
}

/** Describing a candidate is slow, so a long list loses those of other rows. The first stay, for an error to list. */
function narrowTo(place: string, elements: Element[]): Element[] {
  const wanted = squash(place);
  const isIt = (text: string) => squash(text) === wanted;
  if (elements.length <= ALWAYS_DESCRIBED || sectionNames().some(isIt)) return elements;
  return elements.filter((element, index) => {
    const row = rowOf(element);
    return index < ALWAYS_DESCRIBED || (row && (cellsOf(row).some(isIt) || isIt(shorten(textOf(row), 300))));
  });
}

export function candidates(wanted: Wanted) {
  const whole = squash(wanted.name);
  const stems = (fold(wanted.name).match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(.{3})s$/, "$1"));
  const related = (text: string) => {
    const other = squash(text);
    return other === whole || stems.some((stem) => other.includes(stem));
  };

  const handles = new Set<string | null>(wanted.handles);
  const found = new Set<Element>();
  for (const element of queryAll("*")) {
    if (UNDRAWN.has(element.localName)) continue;
    const role = roleOf(element);
    if (wanted.classes) {
      const fits = element.localName === wanted.tag && wanted.classes.every((name) => element.classList.contains(name));
      if (fits || handles.has(element.getAttribute("id"))) found.add(element);
    } else if (handles.size && CONTROLS.has(role) && handlesOf(element).some((handle) => handles.has(handle))) {
      found.add(element);
    } else if (CONTROLS.has(role)) {
      if (related(nameOf(element, role).text) || (whole && related(shownText(element)))) found.add(element);
    } else if (role ? role === wanted.role : element.localName === wanted.tag || listensForClicks(element)) {
      if (related(nameOf(element, role).text || element.textContent.slice(0, 2000))) found.add(element);
    } else if (whole && squash(ownText(element)) === whole) found.add(controlAround(element));
  }
  const usable = (wanted.place ? narrowTo(wanted.place, [...found]) : [...found]).filter(isUsable);
  if (usable.length > MAX_CANDIDATES) return null;

  const headings = queryAll(HEADINGS).filter(isShown);
  const titles = headings.filter((heading, index) => !index || heading.localName === "h1");
  const titleTexts = new Set(titles.map(headingText));
  const described = usable.map((element) => ({ element, ...outline(element) }));
  // Boxes around one text are one target. Each comes just before what it holds.
  const wraps = (outer: (typeof described)[number], index: number) => {
    const inner = described[index + 1];
    const hasText = !!outer.name && !wanted.classes;
    return hasText && outer.role === "clickable" && inner?.name === outer.name && holds(outer.element, inner.element);
  };
  return described
    .filter((outer, index) => !wraps(outer, index))
    .map(({ element, ...description }) => {
      const row = rowOf(element);
      const evidence = traitsOf(element, description.name, CONTROLS.has(description.role));
      return {
        ...description,
        id: refer(element),
        text: shorten(flatten(shownText(element)), 300),
        row: description.context.row || (row ? shorten(textOf(row), 300) : ""),
        evidence,
        cells: evidence.cells,
        headings: headingsBefore(element, MAX_HEADINGS),
        leads_to: destinationOf(element),
        responds:
          CONTROLS.has(description.role) || listensForClicks(element) || getComputedStyle(element).cursor === "pointer",
        in_section: !!description.context.heading && !titleTexts.has(description.context.heading),
      };
    });
}
