/** Turns the tree into lines. The node gives the refs their numbers, joins the frames and applies the budget. */

import { isShown, queryAll, shorten } from "../model/dom";
import type { SnapshotOptions } from "../model/bridge";
import type { Item } from "./items";
import { resolve } from "../model/refs";
import { filterLines } from "./filter";
import { MAX_NAME_CHARS, Walk } from "./tree";
import type { Zone } from "./zones";

/** A key that later snapshots repeat, depth, zone, the text before the ref, its element, and the text after it. */
export type Line = [key: number, depth: number, zone: Zone, head: string, element: number, tail: string];

const keys = new WeakMap<Node, number>();
let lastKey = 0;
type Viewed = Map<number, [node: Node, text: string | null]>;
let viewed: Viewed | undefined;
const lateViews: Viewed[] = [];
const KEPT_VIEWS = 6;

/** Which of these lines of earlier views are still drawn as they were, though a view may now have no room for them. */
export function stillDrawn(lineKeys: number[]): number[] {
  return lineKeys.filter((key) => {
    const [node, text] = lateViews.map((view) => view.get(key % 2 ** 30)).find(Boolean) ?? [];
    const element = node instanceof Element ? node : node?.parentElement;
    return !!element && node!.isConnected && isShown(element) && (text === null || text === node!.nodeValue);
  });
}

function keyOf(item: Item): number {
  let key = keys.get(item.node);
  if (key === undefined) keys.set(item.node, (key = ++lastKey));
  viewed?.set(key, [item.node, item.node.nodeType === Node.TEXT_NODE ? item.node.nodeValue : null]);
  return key + (item.piece ?? 0) * 2 ** 30;
}

/** Page text may not look like a ref. */
export const defused = (text: string) => (text.includes("=") ? text.replace(/(ref)=/gi, "$1:") : text);

export const titled = (role: string, name: string) =>
  name ? `${role} ${JSON.stringify(defused(shorten(name, MAX_NAME_CHARS)))}` : role;

const AROUND_CONTENT = new Set(["banner", "navigation", "complementary", "contentinfo"]);
let addresses: [key: number, digest: number][] = [];

/** Of where the links and forms in it lead. One that is not drawn has no ref to pass on, so it does not count. */
function digestOf(landmark: Element): number {
  let digest = 0;
  for (const part of queryAll("a[href], form", landmark)) {
    if (!part.checkVisibility() && getComputedStyle(part).display !== "contents") continue;
    const given = part.getAttribute(part.localName === "a" ? "href" : "action") ?? "";
    const address =
      given.startsWith("#") || !URL.canParse(given, document.baseURI) ? given : new URL(given, document.baseURI).href;
    for (let n = 0; n <= address.length; n++) digest = Math.imul(digest ^ (address.charCodeAt(n) || 0), 16777619);
  }
  return digest;
}

function render(items: Item[], depth: number, lines: Line[]): void {
  for (const item of items) {
    let { children, value } = item;
    let keyed = item;
    if (children.length === 1 && children[0]!.role === "text" && !value) {
      keyed = item.ref ? item : children[0]!;
      value = children[0]!.value === item.name ? "" : children[0]!.value;
      children = [];
    }
    const tail = value ? `: ${defused(value)}` : children.length || item.role === "iframe" ? ":" : "";
    lines.push([keyOf(keyed), depth, item.zone, titled(item.role, item.name) + defused(item.states), item.ref, tail]);
    if (viewed && children.length > 1 && AROUND_CONTENT.has(item.role))
      addresses.push([lines.at(-1)![0], digestOf(item.node as Element)]);
    render(children, depth + 1, lines);
  }
}

export function snapshot(options: SnapshotOptions, within: number | null) {
  const root = within === null ? document.documentElement : resolve(within);
  const walk = new Walk(options);
  const lines: Line[] = [];
  viewed = options.budget === null ? undefined : new Map();
  addresses = [];
  if (root) render(walk.from(root), 0, lines);
  if (viewed && lateViews.push(viewed) > KEPT_VIEWS) lateViews.shift();
  return { lines: filterLines(lines, options.words ?? []), ...walk.skipped, addresses, title: document.title };
}
