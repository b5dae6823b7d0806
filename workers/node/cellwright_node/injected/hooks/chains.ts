/**
 * Work that keeps scheduling itself. It is waited for while it draws, and for a few rounds while it does not.
 * So a list that is drawn row by row is finished, and a poll or an endless animation holds no reply.
 */

import { alive, shadowRoots } from "./handlers";

/** For how long each kind of drawing keeps a chain counted. */
const MOVES_MS = 500;
const REWRITES_MS = 1000;
/** A text that is rewritten less often than this is a clock. */
const CLOCK_MS = 500;

const now = performance.now.bind(performance);

interface Chain {
  started: number;
  idle: number;
  seen: typeof drawn;
}

let chains = new Map<string, Chain>();
let drawn = { added: 0, rewritten: 0, moved: 0 };
let observer: MutationObserver | undefined;
let stopAt = 0;

/** Whether a chain was still changing the page's text when we stopped waiting for it. */
export let wasCutShort = false;

function count(records: MutationRecord[]): void {
  const isElement = (node: Node) => node.nodeType === Node.ELEMENT_NODE;
  const length = (nodes: NodeList) => [...nodes].reduce((sum, node) => sum + (node.nodeValue?.length ?? 0), 0);
  drawn = { ...drawn };
  for (const { type, target, addedNodes, removedNodes, oldValue } of records) {
    const [added, removed] = [[...addedNodes].filter(isElement), [...removedNodes].filter(isElement)];
    if (type === "attributes") drawn.moved++;
    else if (type === "characterData") drawn[target.nodeValue!.length > oldValue!.length ? "added" : "rewritten"]++;
    else drawn[added.length !== removed.length || length(addedNodes) > length(removedNodes) ? "added" : "rewritten"]++;
  }
  if (now() > stopAt) stopWatching();
}

/** Watching costs the page time, so it begins only when something has run once and may run again. */
function watch(): void {
  stopAt = now() + 4 * REWRITES_MS;
  if (observer) return count(observer.takeRecords());
  observer = new MutationObserver(count);
  const all = { subtree: true, childList: true, characterDataOldValue: true, attributes: true };
  for (const scope of [document, ...alive(shadowRoots)]) observer.observe(scope, all);
}

function stopWatching(): void {
  observer?.disconnect();
  observer = undefined;
}

export function forgetChains(): void {
  chains = new Map();
  wasCutShort = false;
  stopWatching();
}

export function noteRound(key: string): void {
  const chain = chains.get(key);
  if (chain) chain.idle++;
  else chains.set(key, { started: now(), idle: 1, seen: drawn });
  if (document.readyState !== "loading") watch();
}

/** Whether its next round counts. `patience` is how many may pass with nothing drawn. */
export function goesOn(key: string, patience: number, delay = 0): boolean {
  const chain = chains.get(key);
  if (!chain) return true;
  if (observer) count(observer.takeRecords());
  const [age, { seen }] = [now() - chain.started, chain];
  const rewrites = drawn.rewritten > seen.rewritten && delay < CLOCK_MS;
  const adds = drawn.added > seen.added && delay < CLOCK_MS;
  if (adds || (rewrites && age < REWRITES_MS) || (drawn.moved > seen.moved && age + delay < MOVES_MS && delay < 50))
    chain.idle = 0;
  else if (rewrites && chain.idle >= patience) wasCutShort = true;
  chain.seen = drawn;
  return chain.idle < patience;
}
