/** Keeps a decision from landing on a card that has only just moved under the finger. */

import { useLayoutEffect } from "preact/hooks";

import { Store } from "../store";

const STEADY_AFTER_MS = 1000;

const steady = new Store(true);
let timer: ReturnType<typeof setTimeout> | undefined;

function noteMove(): void {
  steady.set(false);
  clearTimeout(timer);
  timer = setTimeout(() => steady.set(true), STEADY_AFTER_MS);
}

/** False for a moment after any card that uses this has come or gone. */
export function useSteady(): boolean {
  const isSteady = steady.use();
  useLayoutEffect(() => (noteMove(), noteMove), []);
  return isSteady;
}
