/** What the node calls in each frame's isolated world. */

import type { DocumentScript, ElementScript } from "./model/bridge";
import { besideFrame, outOfFrame, type Point } from "./input/pointer";
import { real, unclobbered } from "./model/clobbering";
import { content, showsText, summary } from "./read/content";
import { tell } from "./model/channel";
import { takeSuspects } from "./model/closed-roots";
import { catchUp, keepRoot, Refusal } from "./model/dom";
import { confirmCode, pasteCode } from "./input/code";
import { hasMoved, isOver, watchMove } from "./input/drags";
import { boxesHold } from "./input/entries";
import { changeOfLook } from "./input/looks";
import { beforeOpening, optionNamed, showsChoice } from "./input/options";
import { cornersOf, drawLabels, removeLabels } from "./read/labels";
import { undrawn } from "./read/undrawn";
import {
  beginEntry,
  choose,
  chosenIn,
  confirmFill,
  beforeInsertion,
  confirmInsertion,
  confirmTyping,
  hasFocus,
  holdsText,
  isTicked,
  labelsFor,
  takesFiles,
  takesDrop,
  tookFiles,
  watchDrag,
} from "./input/fields";
import { fieldState } from "./read/field-state";
import { candidates } from "./read/match";
import { signs } from "./read/signs";
import { areRows, placeList } from "./read/rows/lists";
import { findNext, offersNext, placeNext } from "./read/rows/pager";
import { openRows, restoreScroll, scrollRows, takeRows } from "./read/rows/reader";
import { crawlFacts, isLoading, loadImages, pageFacts } from "./read/scrape";
import { shownText } from "./read/text";
import { forgetLabels } from "./model/names";
import { forgetNumbers } from "./model/notation";
import { forgetStyles } from "./model/styles";
import { forgetTables } from "./read/grid";
import { forgetItems } from "./model/rows";
import { held, peek, refer, resolve } from "./model/refs";
import { afterWheel, beforeWheel, nextFrame, scroll } from "./input/scroll";
import { codeBoxes, fillSecret, siteOf } from "./input/secrets";
import { arm, changed, isShell, lendClipboard, parsed, settle, settledAtOnce } from "./input/settle";
import { snapshot, stillDrawn } from "./read/snapshot";
import { consequences } from "./guards/consequences";
import { surroundings } from "./guards/surroundings";
import { aimAgain, attributes, frames, prepare, prepareAt, prepareFocused, query } from "./input/targets";
import { mask, sweep, setMasks } from "./model/masks";

/** Takes an element's number in place of the element. */
function byId<A extends unknown[], R>(run: (element: Element, ...rest: A) => R) {
  return (id: number, ...rest: A) => run(held(id), ...rest);
}

const extraction = {
  areRows,
  crawlFacts,
  findNext,
  isLoading,
  loadImages,
  offersNext,
  openRows,
  pageFacts,
  placeList: (id: number | null, selector: string | null, field: string) =>
    placeList(id === null ? null : held(id), selector, field),
  placeNext: byId(placeNext),
  restoreScroll,
  scrollRows,
  shownText: byId(shownText),
  takeRows,
};

const optional = (id: number | null) => (id === null ? null : (peek(id) ?? null));

const functions = {
  ...extraction,
  aimAgain: byId(aimAgain),
  beforeOpening: byId(beforeOpening),
  besideFrame: byId(besideFrame),
  beforeInsertion: byId(beforeInsertion),
  boxesHold: (ids: number[], code: string) => boxesHold(ids.map(held) as HTMLInputElement[], code),
  confirmInsertion: byId(confirmInsertion),
  hasFocus: byId(hasFocus),
  holdsText: byId(holdsText),
  changeOfLook: byId(changeOfLook),
  confirmCode: byId(confirmCode),
  confirmTyping: byId(confirmTyping),
  cornersOf: (id: number) => cornersOf(resolve(id)),
  drawLabels,
  expectChooser: () => void tell("chooser"),
  hasMoved: (destination: number | null) => hasMoved(optional(destination)),
  isOver: byId(isOver),
  lendClipboard,
  optionNamed: byId(optionNamed),
  pasteCode: byId(pasteCode),
  removeLabels,
  showsChoice: byId(showsChoice),
  stillDrawn,
  undrawn,
  watchMove: (source: number | null, destination: number | null, isFreehand: boolean) =>
    watchMove(optional(source), optional(destination), isFreehand),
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
  fieldState: byId(fieldState),
  fillSecret: byId(fillSecret),
  frames,
  isShell,
  isTicked: byId(isTicked),
  labelsFor: byId(labelsFor),
  mask: byId(mask),
  nextFrame,
  outOfFrame: (id: number, point: Point) => (arm(), outOfFrame(held(id), point)),
  parsed,
  prepare,
  prepareAt,
  prepareFocused,
  query,
  scroll: (id: number | null, dx: number, dy: number) => (arm(), scroll(id === null ? null : held(id), dx, dy)),
  settle: async (withinMs: number) => ({ ...(await settle(withinMs)), signs: signs() }),
  showsText,
  signs,
  siteOf: byId(siteOf),
  snapshot,
  snapshotOnceSettled: async (options: Parameters<typeof snapshot>[0]) =>
    (await settledAtOnce()) ? (catchUp(), snapshot(options, null)) : null,
  consequences: byId(consequences),
  summary,
  surroundings: (id: number | null) => surroundings(id === null ? null : held(id)),
  sweep,
  takesFiles: byId(takesFiles),
  takesDrop,
  tookFiles: byId(tookFiles),
  setMasks,
  watchDrag,
} satisfies DocumentScript & ElementScript;

export async function call(name: keyof typeof functions, json: string): Promise<string> {
  const run: (...args: never[]) => unknown = functions[name];
  catchUp();
  try {
    const value = (await run(...(JSON.parse(json) as never[]))) ?? null;
    const hosts = /^(snapshot|content)/.test(name) ? takeSuspects().map((host) => refer(host)) : undefined;
    return JSON.stringify({ value, hosts });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify({ refusal: [error.code, error.message] });
    throw error;
  } finally {
    forgetLabels();
    forgetItems();
    forgetNumbers();
    forgetStyles();
    forgetTables();
  }
}

export const element = (id: number) => real(peek(id));

export { keepRoot };

export const adopt = (found: Element) => refer(unclobbered(found));
