/** Numbers for elements. A number lapses when its element leaves the page, or comes to mean something else. */

import { flatten, parentOf, Refusal, shadowOf, shorten } from "./dom";
import { nameOf, textOf } from "./names";
import { roleOf } from "./roles";

/** The text that tells an item of a list from its neighbours, and which of the item's texts it is. */
type Mark = { text: string; index: number } | null;

interface Entry {
  id: number;
  meaning: string;
  mark: Mark;
  /** We acted on it, so it may relabel itself, as Play does to Pause. */
  used: boolean;
}

const ITEM_TAGS = new Set(["tr", "li", "article"]);
const ITEM_ROLES = new Set(["row", "listitem", "option", "treeitem", "article"]);
const FIELDS = new Set(["button", "input", "select", "textarea"]);
const MAX_CLIMB = 6;
const MAX_TEXTS = 12;

const entries = new WeakMap<Element, Entry>();
const elements = new Map<number, WeakRef<Element>>();
const collected = new FinalizationRegistry<number>((id) => elements.delete(id));
let lastId = 0;
let textsByItem = new Map<Element, string[]>();

/** Call this whenever the page may have changed. */
export function forgetItems(): void {
  textsByItem = new Map();
}

function alike(element: Element, other: Element | null | undefined): other is Element {
  return (
    other?.localName === element.localName &&
    other.classList[0] === element.classList[0] &&
    other.firstElementChild?.localName === element.firstElementChild?.localName
  );
}

function isItem(element: Element): boolean {
  const tag = element.localName;
  if (ITEM_TAGS.has(tag) || ITEM_ROLES.has(element.getAttribute("role") ?? "")) return true;
  if (FIELDS.has(tag) || tag === "td" || tag === "th" || element.role === "gridcell" || element.role === "cell")
    return false;
  const before = element.previousElementSibling;
  const after = element.nextElementSibling;
  if (alike(element, before)) return alike(element, after) || alike(element, before.previousElementSibling);
  return alike(element, after) && alike(element, after.nextElementSibling);
}

/** The row, card or list item that the element is, or is in. */
export function itemOf(element: Element): Element | null {
  let candidate: Element | null = element;
  for (let climbed = 0; candidate && climbed < MAX_CLIMB; climbed++, candidate = parentOf(candidate)) {
    if (isItem(candidate)) return candidate;
  }
  return null;
}

/** Its first texts. Those of buttons count only if there are no others, since buttons relabel themselves. */
function textsOf(item: Element): string[] {
  let texts = textsByItem.get(item);
  if (texts) return texts;
  const plain: string[] = [];
  const onButtons: string[] = [];
  let budget = 100;
  const read = (parent: Node, into: string[]) => {
    for (let node = parent.firstChild; node && budget-- > 0 && plain.length < MAX_TEXTS; node = node.nextSibling) {
      if (node.nodeType === Node.TEXT_NODE) {
        const text = (node as Text).data.trim();
        if (text) into.push(text.slice(0, 200));
      } else if (
        node instanceof Element &&
        !node.matches("select, textarea, style, script, output, [contenteditable]")
      ) {
        read(node, node.localName === "button" ? onButtons : into);
        const shadow = shadowOf(node);
        if (shadow) read(shadow, into);
      }
    }
  };
  read(item, plain);
  if (shadowOf(item)) read(shadowOf(item)!, plain);
  texts = plain.length ? plain : onButtons;
  textsByItem.set(item, texts);
  return texts;
}

const hasLetters = (text: string) => /\p{L}/u.test(text);

function markOf(element: Element): Mark {
  const item = itemOf(element);
  if (!item) return null;
  const texts = textsOf(item);
  const neighbour = item.nextElementSibling ?? item.previousElementSibling;
  const shared = neighbour ? textsOf(neighbour) : [];
  const own = texts.filter((text) => !shared.includes(text));
  const text = own.find(hasLetters) ?? own[0] ?? texts[0];
  return text === undefined ? null : { text, index: texts.indexOf(text) };
}

function bears(element: Element, mark: Mark): boolean {
  if (!mark) return true;
  // The list may have shrunk until this no longer looks like one of its items.
  let candidate: Element | null = itemOf(element);
  const known = candidate !== null;
  candidate ??= element;
  for (let climbed = 0; candidate && climbed < (known ? 1 : MAX_CLIMB); climbed++, candidate = parentOf(candidate)) {
    const texts = textsOf(candidate);
    if (texts[mark.index] === mark.text || (hasLetters(mark.text) && texts.includes(mark.text))) return true;
  }
  return false;
}

/** Where a link leads, which is all that it means. */
function destination(element: Element, role: string): string {
  const href = role === "link" ? (element.getAttribute("href") ?? "") : "";
  return href === "#" || href.startsWith("javascript:") ? "" : href;
}

/** A count in a name, as in "Cart (2)", is no change of meaning. */
const meaningOf = (role: string, name: string) => `${role} ${name.replace(/\d+/g, "")}`;

function stillHolds(entry: Entry, element: Element, meaning: string): boolean {
  return (entry.meaning === meaning || entry.used) && bears(element, entry.mark);
}

export function refer(element: Element, role = roleOf(element), name = nameOf(element, role).text): number {
  const href = destination(element, role);
  const meaning = href || meaningOf(role, name);
  let entry = entries.get(element);
  if (entry && stillHolds(entry, element, meaning)) {
    entry.meaning = meaning;
    entry.used = false;
    return entry.id;
  }
  if (entry) elements.delete(entry.id);
  entry = { id: ++lastId, meaning, mark: href ? null : markOf(element), used: false };
  entries.set(element, entry);
  elements.set(entry.id, new WeakRef(element));
  collected.register(element, entry.id);
  return entry.id;
}

export const peek = (id: number) => elements.get(id)?.deref();

/** The element, whatever it has come to mean. For the later steps of one action. */
export function held(id: number): Element {
  const element = peek(id);
  if (!element?.isConnected) throw new Refusal("stale_ref", "is no longer on the page");
  return element;
}

export function resolve(id: number): Element {
  const element = held(id);
  const role = roleOf(element);
  if (
    !stillHolds(
      entries.get(element)!,
      element,
      destination(element, role) || meaningOf(role, nameOf(element, role).text),
    )
  ) {
    const now = shorten(flatten(textOf(itemOf(element) ?? element)), 80);
    throw new Refusal("stale_ref", `has come to stand for something else (${JSON.stringify(now)})`);
  }
  return element;
}

export function markUsed(element: Element): void {
  const entry = entries.get(element);
  if (entry) entry.used = true;
}
