/** Signs that an element with no role of a control reacts to the mouse, though its handler may be far above it. */

import { elementAt, holds, isShown, listensForClicks } from "../model/dom";
import { alike } from "../model/rows";

const HANDLED_ABOVE =
  "[data-action], [data-toggle], [data-bs-toggle], [data-dismiss], [data-bs-dismiss], [hx-get]:not([hx-trigger]), [hx-post]:not([hx-trigger]), [hx-delete], [ng-click], [phx-click], [wire\\:click]";
const DRAGS = /^(grab|grabbing|move|all-scroll)$/;
const MIN_SIDE = 6;

export const dragsBy = (element: Element, cursor: string, outerCursor: string) =>
  (cursor !== outerCursor && DRAGS.test(cursor)) || element.getAttribute("draggable") === "true";

export function declaresHandler(element: Element, tag: string): boolean {
  if (element.matches(HANDLED_ABOVE)) return true;
  const takesFocus = element.getAttribute("tabindex") === "0" && !element.hasAttribute("role");
  return (
    takesFocus && tag !== "pre" && tag !== "code" && element.childElementCount < 3 && element.textContent.length < 100
  );
}

/** One of several like children of an element that listens for them all. */
export function isServedByParent(element: Element): boolean {
  const parent = element.parentElement;
  if (!parent || parent === document.body || !listensForClicks(parent)) return false;
  const isMarked = element.classList.length > 0 || Object.keys((element as HTMLElement).dataset ?? {}).length > 0;
  return isMarked && (alike(element, element.nextElementSibling) || alike(element, element.previousElementSibling));
}

/** Of what is `aria-hidden`: an icon can be seen and reached, but not a page behind a dialog or a field's hidden twin. */
export function isInPlainSight(element: Element): boolean {
  const { left, top, width, height } = element.getBoundingClientRect();
  if (width < MIN_SIDE || height < MIN_SIDE) return false;
  const [x, y] = [left + width / 2, top + height / 2];
  if (x < 0 || x >= innerWidth || !element.checkVisibility({ opacityProperty: true })) return false;
  const hit = elementAt(x, y);
  return hit ? holds(element, hit) : !hasDialog();
}

export const hasDialog = () =>
  [...document.querySelectorAll("dialog[open], [role=dialog], [role=alertdialog]")].some(isShown);

/** Pickers often show a choice by a tick alone, and state nothing. */
export function showsTick(element: Element): boolean {
  if (element.classList.contains("checked")) return true;
  if (!element.firstElementChild) return false;
  const tick = element.querySelector(
    ":is(svg, i):is([class*=-check i], [class~=check], [class~=tick], [data-icon=check])",
  );
  return !!tick?.checkVisibility({ visibilityProperty: true, opacityProperty: true });
}
