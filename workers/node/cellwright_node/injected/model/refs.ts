/** Numbers for elements. A number lapses when its element leaves the page, or comes to mean something else. */

import { flatten, Refusal, shorten } from "./dom";
import { nameOf, textOf } from "./names";
import { roleOf } from "./roles";
import { bears, beforeEditing, itemOf, type Mark, markOf, refresh } from "./rows";

export { itemOf };

interface Entry {
  id: number;
  meaning: string;
  mark: Mark | null;
  /** We acted on it, so it may relabel itself, as Play does to Pause. */
  used: boolean;
}

const entries = new WeakMap<Element, Entry>();
const elements = new Map<number, WeakRef<Element>>();
const collected = new FinalizationRegistry<number>((id) => elements.delete(id));
let lastId = 0;

/** Where a link leads, which is all that it means. */
function destination(element: Element, role: string): string {
  const href = role === "link" ? (element.getAttribute("href") ?? "") : "";
  return href === "#" || href.startsWith("javascript:") ? "" : href;
}

/** A count in a name, as in "Cart (2)", is no change of meaning. */
const meaningOf = (role: string, name: string) => `${role} ${name.replace(/\d+/g, "")}`;

function stillHolds(entry: Entry, element: Element, meaning: string): boolean {
  return (entry.meaning === meaning || entry.used) && bears(element, entry.mark, entry.used);
}

export function refer(element: Element, role = roleOf(element), name = nameOf(element, role).text): number {
  const href = destination(element, role);
  const meaning = href || meaningOf(role, name);
  let entry = entries.get(element);
  if (entry && stillHolds(entry, element, meaning)) {
    entry.meaning = meaning;
    entry.used = false;
    refresh(element, entry.mark);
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
  beforeEditing(element);
}

/** Whether its row is still the same one, which a scroll on the way to it may have changed. */
export const isInItsRow = (element: Element) => bears(element, entries.get(element)?.mark ?? null, true);
