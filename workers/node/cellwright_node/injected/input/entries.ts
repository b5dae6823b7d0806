/** How a field must be given its text: by keys, or in parts for a row of boxes. */

import { ask } from "../model/channel";
import { isShown, lineage, queryAll } from "../model/dom";
import { isMasked } from "../model/masks";
import { core } from "./formats";

const MAX_KEYED_CHARS = 100;
const MAX_BOX_CHARS = 6;
const MAX_BOX_WIDTH = 80;
const MAX_CLIMB = 4;
const BOXES = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button])";

/** A widget may keep a value of its own from key events, and never look at the field. Masks for numbers do. */
export function keysWanted(field: Element, text: string): number {
  const characters = [...text].length;
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) || /[\n\t]/.test(text)) return 0;
  if (isMasked(field)) return 0; // It can only be replaced whole.
  const listener = ask("keys", field);
  if (listener === undefined) return 0;
  const formatsAsItGoes = listener === "own" || !/\p{L}/u.test(text);
  return formatsAsItGoes && characters <= MAX_KEYED_CHARS ? characters : Math.min(1, characters);
}

const roomIn = (input: HTMLInputElement) => (input.maxLength > 0 ? input.maxLength : 1);

/** The boxes that take a part of one code each, if the element is one of them or holds them. */
export function boxesAround(element: Element): [box: HTMLInputElement, room: number][] {
  const isBox = (input: HTMLInputElement) =>
    input.maxLength > 0
      ? input.maxLength <= MAX_BOX_CHARS
      : input.clientWidth < MAX_BOX_WIDTH && input.type !== "number";
  if (element instanceof HTMLInputElement && !isBox(element)) return [];
  for (const outer of [...lineage(element)].slice(0, MAX_CLIMB)) {
    const boxes = (queryAll(BOXES, outer) as HTMLInputElement[]).filter((input) => isShown(input) && isBox(input));
    const top = boxes[0]?.getBoundingClientRect().top ?? 0;
    const areInLine = boxes.every((box) => Math.abs(box.getBoundingClientRect().top - top) < 10);
    const isCode = boxes.length > (boxes.every((box) => box.maxLength > 0) ? 2 : 3) && areInLine;
    if (isCode && (outer === element || boxes.includes(element as HTMLInputElement)))
      return boxes.map((box) => [box, roomIn(box)]);
    if (!(element instanceof HTMLInputElement)) break;
  }
  return [];
}

/** A page may take a code as soon as it is whole, and empty its boxes. */
export function boxesHold(boxes: HTMLInputElement[], code: string): boolean {
  const held = core(boxes.map((box) => box.value).join(""));
  return !held || held.includes(core(code));
}
