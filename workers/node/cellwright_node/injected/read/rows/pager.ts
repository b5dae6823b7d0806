/** Finding the control that leads to a list's next page, on each page in turn. */

import type { NextControl } from "../../model/bridge";
import { closest, flatten, Refusal } from "../../model/dom";
import { isPassword, isDisabled } from "../../model/roles";
import { refer } from "../../model/refs";
import { selectorFor, shownMatches } from "./lists";

const CONTROLS = "a, button, input, [role=button], [role=link]";
const PAGERS = "[class*=pagina i], [class*=pager i], [aria-label*=pagina i]";

function labelOf(control: Element): string {
  const text = flatten(control.textContent);
  if (/^\d+$/.test(text)) return text;
  const value = isPassword(control) ? "" : control.getAttribute("value");
  // A count, as in "Show 20 more", changes from page to page.
  return flatten(text || control.ariaLabel || control.getAttribute("title") || value || "").replace(/\d+/g, "");
}

function isSpent(control: Element): boolean {
  const looksDisabled = (element: Element | null) =>
    /(^|[\s_-])disabled(\s|$)/i.test(element?.getAttribute("class") ?? "");
  return isDisabled(control) || looksDisabled(control) || looksDisabled(control.parentElement);
}

const labelled = (selector: string, label: string) => shownMatches(selector).filter((one) => labelOf(one) === label);

export function placeNext(element: Element): NextControl {
  const control = closest(element, (outer) => outer.matches(CONTROLS)) ?? element;
  const [selector, label] = [selectorFor(control), labelOf(control)];
  return { selector, label, from_end: Math.max(0, labelled(selector, label).reverse().indexOf(control)) };
}

/** Null on the last page. A page's number as the control stands for the number after it on each later page. */
export function findNext({ selector, label, from_end }: NextControl, turned: number): number | null {
  let found: Element | undefined;
  if (label === null) {
    const matches = shownMatches(selector).filter((match) => !isPassword(match));
    if (new Set(matches.map(labelOf)).size > 1)
      throw new Refusal("invalid_request", "matches several different controls");
    found = matches[0];
  } else {
    const wanted = /^\d+$/.test(label) ? String(Number(label) + turned) : label;
    const alike = labelled(selector, wanted).reverse();
    const inPagers = () => labelled(CONTROLS, wanted).find((control) => control.closest(`nav, ${PAGERS}`));
    found = alike[from_end] ?? (wanted ? (alike[0] ?? inPagers()) : undefined);
  }
  return found && !isSpent(found) ? refer(found) : null;
}

/** Whether the page seems to have a way to a next page, whatever the caller named. */
export function offersNext(): boolean {
  return shownMatches("a[href], button").some((control) => {
    if (isSpent(control) || control.closest("[class*=carousel i], [class*=swiper i], [class*=slide i]")) return false;
    if (control.matches("[rel~=next]") || /^next( page)?\W*$/i.test(labelOf(control))) return true;
    const current = control.closest(PAGERS)?.querySelector("[aria-current], .active, .current, .this-page");
    return !!current && labelOf(control) === String(Number(labelOf(current)) + 1);
  });
}
