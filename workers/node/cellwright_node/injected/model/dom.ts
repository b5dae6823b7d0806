/** The tree as it is drawn: through shadow roots and slots. */

import { FIRST_CHILD, NEXT_SIBLING, unclobbered, type Walked } from "./clobbering";
import type { RefusalCode } from "./bridge";
import { hear, keepHearing, tell } from "./channel";

const closedRoots = new WeakMap<Element, ShadowRoot>();
const listening = new WeakSet<Element>();
let reported = false;
let anyClosedRoot = false;

hear<SubmitEvent>("clickable", ({ submitter }) => submitter && listening.add(submitter));
hear<SubmitEvent>("root", ({ submitter }) => keepRoot(submitter?.getRootNode()));
keepHearing();

export function keepRoot(root: Node | undefined): void {
  if (!(root instanceof ShadowRoot)) return;
  closedRoots.set(root.host, root);
  anyClosedRoot = true;
}

/** Learns of the click handlers and closed shadow roots that are new since the last time. */
export function catchUp(): void {
  tell("report", reported ? "new" : "all");
  reported = true;
}

export const hasListener = (element: Element) => listening.has(element);
export const listensForClicks = (element: Element) => hasListener(element) || element.hasAttribute("onclick");

export let hasSeenShadow = false;

export function shadowOf(element: Element): ShadowRoot | null {
  const root = element.shadowRoot ?? (anyClosedRoot ? (closedRoots.get(element) ?? null) : null);
  if (root) hasSeenShadow = true;
  return root;
}

export function eachChild(element: Element, tag: string, visit: (child: Node) => void): void {
  const assigned = tag === "slot" && element instanceof HTMLSlotElement ? element.assignedNodes() : null;
  if (assigned?.length) return assigned.forEach((child) => visit(child));
  if (tag === "details" && !element.hasAttribute("open")) {
    const summary = element.querySelector(":scope > summary");
    return summary ? visit(summary) : undefined;
  }
  const parent = (shadowOf(element) ?? element) as Node as Walked;
  for (let child = parent[FIRST_CHILD]; child; child = child[NEXT_SIBLING]) visit(unclobbered(child));
}

export function parentOf(element: Element): Element | null {
  const parent = element.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const closed = anyClosedRoot && closedRoots.get(parent);
  const slots = closed ? [...closed.querySelectorAll("slot")] : [];
  return element.assignedSlot ?? slots.find((slot) => slot.assignedElements().includes(element)) ?? parent;
}

/** The element, then each of its ancestors. */
export function* lineage(element: Element | null): Generator<Element> {
  for (; element; element = parentOf(element)) yield element;
}

export function closest(element: Element | null, test: (candidate: Element) => unknown): Element | null {
  for (const candidate of lineage(element)) if (test(candidate)) return candidate;
  return null;
}

export const holds = (outer: Element, inner: Element) => closest(inner, (element) => element === outer) !== null;

export function queryAll(selector: string, scope: Document | Element | ShadowRoot = document): Element[] {
  const found: Element[] = [];
  const search = (root: Document | Element | ShadowRoot) => {
    for (const element of root.querySelectorAll(selector)) found.push(element);
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
    for (let node: Node | null = root; node; node = walker.nextNode()) {
      const shadow = node.nodeType === Node.ELEMENT_NODE && shadowOf(node as Element);
      if (shadow) search(shadow);
    }
  };
  search(scope);
  return found;
}

export function elementAt(x: number, y: number): Element | null {
  let element = document.elementFromPoint(x, y);
  for (let root; element && (root = shadowOf(element));) {
    // On slotted text the first answer is the host itself, and the second is what the text is drawn in.
    const inner = root.elementsFromPoint(x, y).find((candidate) => candidate.getRootNode() === root);
    if (!inner) break;
    element = inner;
  }
  return element;
}

export function focused(): Element | null {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement);) element = inner;
  return element;
}

export function isShown(element: Element): boolean {
  if (element.checkVisibility({ visibilityProperty: true })) return true;
  const parent = parentOf(element);
  return getComputedStyle(element).display === "contents" && !!parent && isShown(parent);
}

export const isFrame = (element: Element) => element.localName === "iframe" || element.localName === "frame";

export const UNDRAWN = new Set([
  "script",
  "style",
  "noscript",
  "template",
  "head",
  "title",
  "desc",
  "defs",
  "link",
  "meta",
]);

// eslint-disable-next-line no-control-regex -- these are what could break a line
const SPACES = /[\s\u0000-\u001f\u007f-\u009f]+/g;
const UNSEEN = /[\u200b\u00ad]/g;
const UNTIDY = /[^ -~]| {2}/;

let secrets: RegExp[] = [];

export const hide = (patterns: RegExp[]) => void (secrets = patterns);

/** Without the vault's values. It comes before any cut, since half of a value is not recognized. */
export const hidden = (text: string) => secrets.reduce((rest, pattern) => rest.replace(pattern, "[redacted]"), text);

/** One line of text. */
export function flatten(text: string): string {
  if (!secrets.length && !UNTIDY.test(text)) return text.trim();
  return hidden(text.replace(UNSEEN, "")).replace(SPACES, " ").trim();
}

export function shorten(text: string, length: number): string {
  text = hidden(text);
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

/** A failure that the agent should hear of, with one of the API's codes. */
export class Refusal extends Error {
  constructor(
    readonly code: RefusalCode,
    message: string,
  ) {
    super(message);
  }
}
