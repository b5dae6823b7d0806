/** From a ref, a selector, a point or the focus, to an element that is ready for input. */

import type { Needs } from "../model/bridge";
import { aim, guardPress, intoFrame, mention, type Point } from "./pointer";
import { controlAround, describe } from "../model/describe";
import { elementAt, focused, isFrame, isShown, queryAll, Refusal } from "../model/dom";
import { fieldFor, focus, requireWritable } from "./fields";
import { editorOf } from "../model/editors";
import { isDragged } from "./drags";
import { boxesAround } from "./entries";
import { noteLook } from "./looks";
import { drawPickerInPage } from "./picker";
import { markUsed, refer, resolve } from "../model/refs";
import { isDisabled, isDropdown, isPassword } from "../model/roles";
import { arm } from "./settle";
import { isSealed } from "../model/masks";

const MAX_LISTED = 5;

function matching(selector: string): Element[] {
  let found;
  try {
    found = queryAll(selector);
  } catch {
    throw new Refusal(
      "invalid_request",
      "is not a CSS selector. To find an element by its text, use a snapshot's find",
    );
  }
  // Frameworks copy what is typed into the attribute, so `[value^="a"]` would let a caller guess a password.
  if (!/\[[^\]=]*(value|\\)/i.test(selector)) return found;
  const reachesOthers = /[+~](?!=)|:(?!not|is)|\\/.test(selector.replace(/"[^"\\]*"|'[^'\\]*'/g, ""));
  if (reachesOthers && queryAll("input[value]:not([value=''])").some(isPassword)) {
    throw new Refusal("invalid_request", "tests a value on a page where a password is filled in. Use a ref");
  }
  return found.filter((element) => !isPassword(element));
}

/** The values of all attributes, for the node to search for secrets. */
export const attributes = () =>
  queryAll("*")
    .flatMap((element) => [...element.attributes].map(({ value }) => value))
    .join("\n");

export const frames = () =>
  queryAll("iframe, frame")
    .filter(isShown)
    .map((frame) => refer(frame));

export function query(selector: string) {
  const all = matching(selector);
  const shown = all.filter(isShown);
  const found = shown.length ? shown : all;
  const listed = found.slice(0, MAX_LISTED);
  return {
    count: found.length,
    shown: shown.length,
    id: listed[0] && refer(listed[0]),
    mentions: found.length > 1 ? listed.map(mention) : [],
  };
}

function ready(element: Element, needs: Needs, given: Point | null) {
  if (needs.field) element = fieldFor(element, needs.field);
  const described = describe(given ? controlAround(element) : element);
  if (needs.enabled && isDisabled(element)) throw new Refusal("disabled", "is disabled");
  const id = refer(element);
  arm();
  const dropdown = element.closest("select");
  if (needs.press && dropdown && isDropdown(dropdown)) {
    if (element !== dropdown && !dropdown.matches(":open"))
      throw new Refusal("wrong_element", "is an option of a closed dropdown. Use select");
    drawPickerInPage(dropdown);
  }
  const { x, y } = element.getBoundingClientRect();
  const point = given ?? (needs.point ? aim(element) : null);
  const placed = element.getBoundingClientRect();
  if (needs.press && !given) guardPress(element, placed.x !== x || placed.y !== y);
  noteLook(element);
  if (needs.focus && needs.field) requireWritable(element);
  const hasFocus = needs.focus && focus(element);
  markUsed(element);
  const takesText = needs.field === "text" || element instanceof HTMLInputElement;
  const boxes = takesText ? boxesAround(element).map(([box, room]): [number, number] => [refer(box), room]) : [];
  return { id, point, described, focused: hasFocus, sealed: isSealed(element), editor: !!editorOf(element), boxes };
}

export const prepare = (id: number, needs: Needs) => ready(resolve(id), needs, null);

/** During a drag, when the list around the destination is changing. */
export const aimAgain = (element: Element) => aim(element, isDragged);

export function prepareAt(point: Point, needs: Needs) {
  const element = elementAt(...point);
  if (!element) throw new Refusal("not_found", `is outside the viewport, which is ${innerWidth} by ${innerHeight}`);
  if (isFrame(element)) return { frame: refer(element), point: intoFrame(element, point) };
  return ready(element, needs, point);
}

export function prepareFocused(needs: Needs) {
  const element = focused() ?? document.documentElement;
  if (!isFrame(element))
    return ready(element, { ...needs, field: null, point: false, enabled: false, focus: false }, null);
  arm();
  return { frame: refer(element) };
}
