/**
 * Keeps the vault's values off the screen and off the clipboard, for as long as this document lives.
 * Only a document whose origin may be given a value is told of it.
 * A run's parameters are only kept off the screen: its caller knows them, and its steps may write around them.
 */

import { focused, hidden, hide, shadowOf } from "./dom";
import { markPassword } from "./roles";

type Field = HTMLInputElement | HTMLTextAreaElement;

const MASK = "-webkit-text-security";
const INK = "-webkit-text-fill-color";
const WATCHED = { subtree: true, childList: true, characterData: true, attributes: true };
/** Their text is data that the page or the server reads back. */
const NOT_REWRITTEN = new Set(["script", "style", "textarea"]);

const masked = new WeakSet<Element>();
const fields = new Set<Field>();
let observer: MutationObserver | undefined;
let isWatchingFields = false;
let isGuarding = false;

const isField = (node: unknown): node is Field =>
  node instanceof HTMLInputElement || node instanceof HTMLTextAreaElement;
const holdsSecret = (text: string) => hidden(text) !== text;
const inAttributes = (element: Element) =>
  [...element.attributes].some(({ name, value }) => name !== "href" && holdsSecret(value));

export function mask(element: Element): void {
  masked.add(element);
  if (isField(element)) markPassword(element);
  const style = (element as HTMLElement).style as CSSStyleDeclaration | undefined;
  if (style && style.getPropertyValue(MASK) !== "disc") style.setProperty(MASK, "disc", "important");
}

export const isMasked = (element: Element) => masked.has(element);

/** What an editor holds is sent to its site, so it must stay as it is, in `innerText` too. */
function blankEditor(inner: HTMLElement): void {
  let editor = inner;
  while (editor.parentElement?.isContentEditable) editor = editor.parentElement;
  if (editor.style.getPropertyValue(INK) !== "transparent") editor.style.setProperty(INK, "transparent", "important");
}

const isFilled = (element: Element | null): element is Field =>
  isField(element) && element.value !== "" && (masked.has(element) || holdsSecret(element.value));

/** Whether it is a field that holds one of the vault's values. */
export const isSealed = (element: Element | null): element is Field => isGuarding && isFilled(element);

function inspect(node: Node): void {
  if (node instanceof Text) {
    const parent = node.parentElement;
    if (!holdsSecret(node.data) || NOT_REWRITTEN.has(parent?.localName ?? "")) return;
    if (parent?.isContentEditable && !isGuarding) blankEditor(parent);
    else node.data = hidden(node.data);
  } else if (node instanceof Element) {
    if (isField(node) && node.type !== "hidden") fields.add(node);
    // A placeholder, an alt text or generated content draws an attribute.
    if (masked.has(node) || isFilled(node) || (!node.firstElementChild && inAttributes(node))) mask(node);
  }
}

function inspectAll(root: Node): void {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  for (let node: Node | null = root; node; node = walker.nextNode()) {
    inspect(node);
    const shadow = node instanceof Element && shadowOf(node);
    if (shadow) {
      observer!.observe(shadow, WATCHED);
      inspectAll(shadow);
    }
  }
}

/** Nothing announces that a script has set a field's value, so this looks before each paint. */
function watchFields(): void {
  for (const field of fields) {
    if (!field.isConnected) fields.delete(field);
    else if (!masked.has(field) && holdsSecret(field.value)) mask(field);
  }
  isWatchingFields = fields.size > 0;
  if (isWatchingFields) requestAnimationFrame(watchFields);
}

function finishLooking(): void {
  observer!.takeRecords();
  if (!isWatchingFields) watchFields();
}

export function sweep(): void {
  if (!observer) return;
  inspectAll(document);
  finishLooking();
}

function onMutations(records: MutationRecord[]): void {
  for (const record of records) {
    if (record.type === "childList") for (const node of record.addedNodes) inspectAll(node);
    else inspect(record.target);
  }
  finishLooking();
}

/** With a part of it changed or moved, a value would no longer be recognized. It can only be replaced whole. */
function guard(event: Event): void {
  const field = focused();
  if (!isSealed(field)) return;
  const { inputType = "" } = event as InputEvent;
  const isWhole = field.selectionStart === null || field.selectionEnd! - field.selectionStart === field.value.length;
  if (inputType === "insertLineBreak" && field instanceof HTMLInputElement) return;
  if (isWhole && (inputType === "insertText" || inputType.startsWith("deleteContent"))) return;
  event.preventDefault();
  event.stopImmediatePropagation();
}

export function setMasks(patterns: string, guards: boolean): void {
  isGuarding = guards;
  hide(patterns.split("\n").map((pattern) => new RegExp(pattern, "gi")));
  if (!observer) {
    observer = new MutationObserver(onMutations);
    observer.observe(document, WATCHED);
    for (const type of ["beforeinput", "copy", "cut", "dragstart"]) addEventListener(type, guard, true);
  }
  sweep();
}
