/** What the node calls in each frame's isolated world. */

import { outOfFrame, type Point } from "./aiming";
import { real, unclobbered } from "./clobbering";
import { content, showsText, summary } from "./content";
import { catchUp, Refusal } from "./dom";
import {
  beginEntry,
  choose,
  chosenIn,
  confirmFill,
  isTicked,
  labelsFor,
  takesFiles,
  takesDrop,
  tookFiles,
  watchDrag,
} from "./fields";
import { candidates } from "./matching";
import { forgetLabels } from "./names";
import { forgetItems, held, peek, refer } from "./refs";
import { afterWheel, beforeWheel, nextFrame, scroll } from "./scrolling";
import { codeBoxes, fillSecret, siteOf } from "./secrets";
import { arm, changed, isShell, parsed, settle } from "./settling";
import { snapshot } from "./snapshot";
import { stakes } from "./stakes";
import { surroundings } from "./surroundings";
import { attributes, frames, prepare, prepareAt, prepareFocused, query } from "./targets";
import { sweep, veil } from "./veil";

/** Takes an element's number in place of the element. */
function byId<A extends unknown[], R>(run: (element: Element, ...rest: A) => R) {
  return (id: number, ...rest: A) => run(held(id), ...rest);
}

const functions: Record<string, (...args: never[]) => unknown> = {
  afterWheel,
  arm,
  attributes,
  beforeWheel: byId(beforeWheel),
  beginEntry: byId(beginEntry),
  candidates,
  changed,
  choose: byId(choose),
  chosenIn: byId(chosenIn),
  codeBoxes: byId(codeBoxes),
  confirmFill: byId(confirmFill),
  content,
  fillSecret: byId(fillSecret),
  frames,
  isShell,
  isTicked: byId(isTicked),
  labelsFor: byId(labelsFor),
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
  siteOf: byId(siteOf),
  snapshot,
  stakes: byId(stakes),
  summary,
  surroundings: (id: number | null) => surroundings(id === null ? null : held(id)),
  sweep,
  takesFiles: byId(takesFiles),
  takesDrop,
  tookFiles: byId(tookFiles),
  veil,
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

export const element = (id: number) => real(peek(id));

export const adopt = (found: Element) => refer(unclobbered(found));
