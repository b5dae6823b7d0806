/** What a person tells one row, card or list item from its neighbours by. */

import { parentOf, shadowOf } from "./dom";
import { isPassword } from "./passwords";

const ITEM_TAGS = new Set(["tr", "li", "article"]);
const ITEM_ROLES = new Set(["row", "listitem", "option", "treeitem", "article"]);
const FIELDS = new Set(["button", "input", "select", "textarea"]);
const KEYS = ["data-id", "data-key", "data-row-key", "row-id", "aria-rowindex", "data-index"];
const MAX_CLIMB = 6;
const MAX_TEXTS = 12;

interface Facts {
  texts: string[];
  /** The page's own key for the row. It counts only when the list has moved, since a row above may come or go. */
  key: string;
}

export interface Mark {
  /** The text that best tells the item from its neighbour, and which of the item's texts it is. */
  text: string;
  index: number;
  /** The rest may change by itself, as a status does, but not together with a scroll or with the neighbour. */
  whole: string;
  scrolls: number;
  neighbour: string;
}

let factsByItem = new Map<Element, Facts>();
let scrolls = 0;
/** Editing a row's field does not make it another row. */
const edits = new WeakMap<Element, { was: string; now?: string }>();

addEventListener("scroll", () => scrolls++, { capture: true, passive: true });
addEventListener("wheel", () => scrolls++, { capture: true, passive: true });
for (const type of ["input", "keyup", "focusout"])
  addEventListener(type, (event) => noteEdited(event.composedPath()[0]), true);

/** Call this whenever the page may have changed. */
export function forgetItems(): void {
  factsByItem = new Map();
}

export function beforeEditing(field: Element): void {
  if (field.matches("input, select, textarea")) edits.set(field, { was: heldBy(field as HTMLInputElement) });
}

export function noteEdited(field: unknown): void {
  const edit = edits.get(field as Element);
  if (!edit) return;
  const note = () => void (edit.now = (field as HTMLInputElement).value);
  note();
  setTimeout(note); // The page may reformat it.
}

function heldBy(field: HTMLInputElement): string {
  const edit = edits.get(field);
  return edit && edit.now === field.value ? edit.was : field.value;
}

export function alike(element: Element, other: Element | null | undefined): other is Element {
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

/** What an element shows that is not text. */
function shownBy(element: Element, tag: string): string {
  if (tag === "input" || tag === "select" || tag === "textarea") {
    const field = element as HTMLInputElement;
    return /^(checkbox|radio|file|submit|button|hidden)$/.test(field.type) || isPassword(field) ? "" : heldBy(field);
  }
  if (tag === "img") return element.getAttribute("alt") || (element.getAttribute("src") ?? "").slice(-200);
  if (tag === "button" || element.firstChild || !element.hasAttributes()) return "";
  const { backgroundImage, backgroundColor } = (element as HTMLElement).style ?? {};
  const data = Object.values((element as HTMLElement).dataset ?? {}).join();
  return element.ariaLabel || element.getAttribute("title") || backgroundImage || backgroundColor || data;
}

/** Buttons' texts count only if there are no others, since buttons relabel themselves. */
function factsOf(item: Element): Facts {
  let facts = factsByItem.get(item);
  if (facts) return facts;
  const plain: string[] = [];
  const others: string[] = [];
  const onButtons: string[] = [];
  let budget = 100;
  const read = (parent: Node, into: string[]) => {
    for (let node = parent.firstChild; node && budget-- > 0 && plain.length < MAX_TEXTS; node = node.nextSibling) {
      if (node.nodeType === Node.TEXT_NODE) {
        const text = (node as Text).data.trim();
        if (text) into.push(text.slice(0, 200));
      } else if (node instanceof Element) {
        const tag = node.localName;
        const shown = into === plain && shownBy(node, tag);
        if (shown) others.push(shown.slice(0, 200));
        if (node.matches("select, textarea, style, script, output, [contenteditable]")) continue;
        read(node, tag === "button" ? onButtons : into);
        const shadow = shadowOf(node);
        if (shadow) read(shadow, into);
      }
    }
  };
  read(item, plain);
  if (shadowOf(item)) read(shadowOf(item)!, plain);
  const texts = [...plain, ...others];
  facts = { texts: texts.length ? texts : onButtons, key: KEYS.map((name) => item.getAttribute(name)).join() };
  factsByItem.set(item, facts);
  return facts;
}

const hasLetters = (text: string) => /\p{L}/u.test(text);
const neighbourOf = (item: Element) => item.nextElementSibling ?? item.previousElementSibling;
const wholeOf = ({ texts, key }: Facts) => `${key}\n${texts.join("\n")}`;

export function markOf(element: Element): Mark | null {
  const item = itemOf(element);
  if (!item) return null;
  const facts = factsOf(item);
  const neighbour = neighbourOf(item);
  const shared = neighbour ? factsOf(neighbour).texts : [];
  const own = facts.texts.filter((text) => !shared.includes(text));
  const text = own.find(hasLetters) ?? own[0] ?? facts.texts[0];
  if (text === undefined) return null;
  const index = facts.texts.indexOf(text);
  return { text, index, whole: wholeOf(facts), scrolls, neighbour: shared.join("\n") };
}

/** Whether the list has been drawn anew around an item that kept one text by chance. */
function wasRecycled(item: Element, mark: Mark): boolean {
  if (wholeOf(factsOf(item)) === mark.whole) return false;
  const neighbour = neighbourOf(item);
  const words = (text: string) => text.replace(/\d+/g, "");
  const [before, now] = [mark.whole, wholeOf(factsOf(item))].map((whole) => whole.slice(whole.indexOf("\n")));
  if (before === now) return scrolls !== mark.scrolls;
  return (
    scrolls !== mark.scrolls || (!!neighbour && words(factsOf(neighbour).texts.join("\n")) !== words(mark.neighbour))
  );
}

/** `wasUsed` is for an element that we have acted on, which may have changed its own row. */
export function bears(element: Element, mark: Mark | null, wasUsed: boolean): boolean {
  if (!mark) return true;
  // The list may have shrunk until this no longer looks like one of its items.
  let candidate: Element | null = itemOf(element);
  const known = candidate !== null;
  if (candidate && !(wasUsed && scrolls === mark.scrolls) && wasRecycled(candidate, mark)) return false;
  candidate ??= element;
  for (let climbed = 0; candidate && climbed < (known ? 1 : MAX_CLIMB); climbed++, candidate = parentOf(candidate)) {
    const { texts } = factsOf(candidate);
    if (texts[mark.index] === mark.text || (hasLetters(mark.text) && texts.includes(mark.text))) return true;
  }
  return false;
}

/** Once an item has been seen again and is still itself, later changes count from then. */
export function refresh(element: Element, mark: Mark | null): void {
  const item = mark && itemOf(element);
  if (!item) return;
  const neighbour = neighbourOf(item);
  Object.assign(mark, {
    whole: wholeOf(factsOf(item)),
    scrolls,
    neighbour: neighbour ? factsOf(neighbour).texts.join("\n") : "",
  });
}
