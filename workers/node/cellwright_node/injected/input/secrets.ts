/** Putting a value from the vault into a field. */

import { focused, isShown, lineage, queryAll, Refusal } from "../model/dom";
import { beginFill, confirmFill } from "./fields";
import { refer } from "../model/refs";
import { mask } from "../model/masks";

const MAX_CLIMB = 4;
const BOXES = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button])";

export const siteOf = (element: Element) => ({
  origin: window.origin,
  isPasswordInput: element instanceof HTMLInputElement && element.type === "password",
});

/** The row of boxes that take one digit of a code each, if the element is one of them or holds them. */
export function codeBoxes(element: Element, digits: number): number[] {
  const isBox = (input: Element) => (input as HTMLInputElement).maxLength === 1 || input.clientWidth < 80;
  for (const outer of [...lineage(element)].slice(0, MAX_CLIMB)) {
    const boxes = queryAll(BOXES, outer).filter((input) => isShown(input) && isBox(input));
    if (boxes.length === digits && (boxes.includes(element) || outer === element)) return boxes.map((b) => refer(b));
  }
  return [];
}

/**
 * The checks and the entry are one task of this document's. Input sent from outside would go to whatever had the focus
 * by the time it arrived, which another frame can take.
 */
export function fillSecret(element: Element, value: string, origin: string, kind: string): void {
  if (kind !== "plain") {
    if (!(element instanceof HTMLInputElement))
      throw new Refusal("wrong_element", "is not an input, and a secret goes into nothing else");
    mask(element);
  }
  if (beginFill(element, value) === null) return;
  const site = siteOf(element);
  if (site.origin !== origin || (kind === "password" && !site.isPasswordInput))
    throw new Refusal("wrong_element", "changed before it could be filled");
  if (kind !== "plain" && focused() !== element) throw new Refusal("no_effect", "gave the focus away");
  document.execCommand("insertText", false, value);
  // A page may take a code as soon as it is whole, and empty the field.
  if (element.isConnected && kind !== "totp") confirmFill(element, value);
}
