/** What the node calls in each frame's isolated world. */

import { outOfFrame, type Point } from "./aiming";
import { content, showsText, summary } from "./content";
import { catchUp, Refusal } from "./dom";
import {
  beginFill,
  choose,
  chosenIn,
  confirmFill,
  isTicked,
  takesFiles,
  takesDrop,
  tookFiles,
  watchDrag,
} from "./fields";
import { forgetLabels } from "./names";
import { forgetItems, held, peek } from "./refs";
import { afterWheel, beforeWheel, nextFrame, scroll } from "./scrolling";
import { arm, changed, isShell, parsed, settle } from "./settling";
import { snapshot } from "./snapshot";
import { frames, prepare, prepareAt, prepareFocused, query } from "./targets";

/** Takes an element's number in place of the element. */
function byId<A extends unknown[], R>(run: (element: Element, ...rest: A) => R) {
  return (id: number, ...rest: A) => run(held(id), ...rest);
}

const functions: Record<string, (...args: never[]) => unknown> = {
  afterWheel,
  arm,
  beforeWheel: byId(beforeWheel),
  beginFill: byId(beginFill),
  changed,
  choose: byId(choose),
  chosenIn: byId(chosenIn),
  confirmFill: byId(confirmFill),
  content,
  frames,
  isShell,
  isTicked: byId(isTicked),
  nextFrame,
  outOfFrame: (id: number, point: Point) => (arm(), outOfFrame(held(id), point)),
  parsed,
  prepare,
  prepareAt,
  prepareFocused,
  query,
  scroll: (id: number | null, dx: number, dy: number) => (arm(), scroll(id === null ? null : held(id), dx, dy)),
  settle,
  showsText,
  snapshot,
  summary,
  takesFiles: byId(takesFiles),
  takesDrop,
  tookFiles: byId(tookFiles),
  watchDrag,
};

export async function call(name: string, json: string): Promise<string> {
  catchUp();
  try {
    return JSON.stringify({ value: (await functions[name]!(...(JSON.parse(json) as never[]))) ?? null });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify({ refusal: [error.code, error.message] });
    throw error;
  } finally {
    forgetLabels();
    forgetItems();
  }
}

export const element = peek;
