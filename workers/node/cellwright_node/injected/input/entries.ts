/** How a field must be given its text, and whether what it then holds is what was meant. */

import { ask } from "../model/channel";
import { isShown, lineage, queryAll } from "../model/dom";

const MAX_KEYED_CHARS = 100;
const MAX_BOX_CHARS = 6;
const MAX_BOX_WIDTH = 80;
const MAX_CLIMB = 4;
const BOXES = "input:not([type=hidden], [type=checkbox], [type=radio], [type=submit], [type=button])";

/** A widget may keep a value of its own from key events, and never look at the field. Masks for numbers do. */
export function keysWanted(field: Element, text: string): number {
  const characters = [...text].length;
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) || /[\n\t]/.test(text)) return 0;
  const listener = ask("keys", field);
  if (listener === undefined) return 0;
  const isMasked = listener === "own" || !/\p{L}/u.test(text);
  return isMasked && characters <= MAX_KEYED_CHARS ? characters : Math.min(1, characters);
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

/** Each amount that a text may mean, since 1.234 is another number in Berlin than in Boston. None if it is no amount. */
export function amountsIn(text: string): number[] {
  const parts = /^([^\d.,]{0,5})([.,]?\d(?:[\d.,'’\s]*\d)?)[.,]?([^\d]{0,5})$/.exec(text.trim());
  if (!parts) return [];
  const sign = /[-−]/.test(parts[1]! + parts[3]!) || /^\(.*\)$/.test(text.trim()) ? -1 : 1;
  const digits = parts[2]!.replace(/['’\s]/g, "");
  const [, whole = "", mark = "", last = ""] = /^(.*)([.,])(\d+)$/.exec(digits) ?? [];
  const plain = (part: string) => part.replace(/\D/g, "");
  const [asWhole, asDecimal] = [sign * Number(plain(digits)), sign * Number(`${plain(whole)}.${last}`)];
  if (!mark || whole.includes(mark)) return [asWhole];
  return last.length === 3 && /^[1-9]\d{0,2}$/.test(whole) ? [asWhole, asDecimal] : [asDecimal];
}

const core = (value: string) => value.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Whether a field that was given `text` in place of `earlier`, and now holds `held`, has only reformatted it. */
export function meansTheSame(held: string, text: string, earlier: string): boolean {
  const [wanted, shown] = [/\p{L}/u.test(text) ? [] : amountsIn(text), amountsIn(held)];
  const [given, kept] = [core(text), core(held)];
  // A phone's number may gain its country's.
  const isPhone = /^\s*\+/.test(held) && given.length > 6;
  if (wanted.length && shown.length && !isPhone) return wanted.some((amount) => shown.includes(amount));
  if (!given) return !kept;
  const old = core(earlier);
  return kept.includes(given) && !(old && kept !== old && [old + given, given + old].includes(kept) && !isPhone);
}

/** A page may take a code as soon as it is whole, and empty its boxes. */
export function boxesHold(boxes: HTMLInputElement[], code: string): boolean {
  const held = core(boxes.map((box) => box.value).join(""));
  return !held || held.includes(core(code));
}
