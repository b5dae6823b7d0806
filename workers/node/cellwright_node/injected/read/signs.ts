/** What a page shows of how an action went. A routine keeps these, and a run must bring them about again. */

import type { Sign } from "../model/bridge";
import { flatten, isShown, shorten, UNDRAWN } from "../model/dom";
import { nameOf, textOf } from "../model/names";
import { DIALOGS } from "../model/traits";

const ERRORS = "[role=alert], .error, .errors, .errornote, .errorlist, .alert-danger, .invalid-feedback, .flash-error";
const INVALID = "[aria-invalid=true]";
const MESSAGES = "[role=status], output, .alert, .success, .flash, .flash-message, .toast, .notice, .notification";
const ANY = `h1, h2, h3, ${DIALOGS}, ${ERRORS}, ${INVALID}, ${MESSAGES}`;
const MAX_OF_A_KIND = 8;
const MAX_TRIED = 80;
const MAX_CHARS = 200;
const SMALL_PAGE = 30;

const page = Math.random().toString(36).slice(2, 10);
const serials = new WeakMap<Node, { text: string; serial: string }>();
let count = 0;
let written: Element[] = [];
let observer: MutationObserver | undefined;

/** From now on, notes the last few elements whose text is written. Many sites say "Saved" in a plain box. */
export function watchText(): void {
  if (observer) return;
  observer = new MutationObserver((records) => {
    const nodes = records.slice(-MAX_OF_A_KIND).map((record) => record.addedNodes[0] ?? record.target);
    const elements = nodes.map((node) => (node instanceof Element ? node : node.parentElement));
    written = [...new Set([...written, ...elements.filter((element) => !!element)])].slice(-MAX_OF_A_KIND);
  });
  observer.observe(document, { childList: true, characterData: true, subtree: true });
}

function serialOf(element: Element, text: string): string {
  const node = document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode() ?? element;
  if (serials.get(node)?.text !== text) serials.set(node, { text, serial: `${page}.${++count}` });
  return serials.get(node)!.serial;
}

function read(element: Element): [Sign["kind"], string] {
  if (element.matches(DIALOGS)) {
    const heading = element.querySelector("h1, h2, h3, h4, [role=heading]");
    return ["dialog", nameOf(element, "dialog").text || textOf(heading ?? element)];
  }
  if (element.matches(INVALID)) return ["error", `Invalid: ${nameOf(element, "textbox").text}`];
  if (element.querySelector("input, select, textarea")) return ["text", ""];
  if (element.matches(ERRORS)) return ["error", textOf(element)];
  return [element.matches(MESSAGES) ? "message" : "heading", textOf(element)];
}

const isPlainText = (element: Element) =>
  element.isConnected &&
  !UNDRAWN.has(element.localName) &&
  element.childElementCount < 4 &&
  element.textContent.length <= MAX_CHARS &&
  !element.closest(`${ANY}, textarea, select, [contenteditable]`) &&
  !element.querySelector(`${ANY}, input, textarea, select, button`);

export function signs(): Sign[] {
  const found: Sign[] = [{ kind: "page", text: "", serial: page }];
  // A sign stays new only while it is shown, so one that is hidden and shown again counts twice.
  const note = (element: Element, kind: Sign["kind"], whole: string) => {
    const text = shorten(flatten(whole), MAX_CHARS);
    const kin = found.filter((sign) => sign.kind === kind);
    if (text && kin.length < MAX_OF_A_KIND && !kin.some((sign) => sign.text === text))
      found.push({ kind, text, serial: serialOf(element, text) });
  };
  let headings = 0;
  const elements = [...document.querySelectorAll(ANY)].filter(
    (element) => !/^h\d$/.test(element.localName) || element.localName === "h1" || headings++ < 2 * MAX_OF_A_KIND,
  );
  const isTitle = (element: Element) => Number(element.localName === "h1");
  for (const element of elements.slice(0, MAX_TRIED).sort((one, other) => isTitle(other) - isTitle(one))) {
    if (isShown(element)) note(element, ...read(element));
    else serials.delete(document.createTreeWalker(element, NodeFilter.SHOW_TEXT).nextNode() ?? element);
  }
  const parts = document.body?.getElementsByTagName("*");
  const isSmall = parts && !parts[SMALL_PAGE];
  const leaves = isSmall ? [document.body, ...parts].filter((part) => !part.childElementCount) : [];
  for (const element of [...written, ...leaves]) {
    if (isPlainText(element) && isShown(element)) note(element, "text", textOf(element));
  }
  return found;
}
