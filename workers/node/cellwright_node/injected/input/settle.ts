/** The isolated world's side of settling. The page's own world does the tracking, in `hooks/causes.ts`. */

import { releaseGuard } from "./pointer";
import { hear, tell } from "../model/channel";
import { queryAll } from "../model/dom";

const AT_ONCE_MS = 10;
const MAX_SPLASH_CHARS = 60;
const MAX_COPIED_CHARS = 1_000_000;

type NavigateEvent = Event & { downloadRequest: string | null; destination: { sameDocument: boolean } };

const waiting = new Map<string, (settled: boolean) => void>();

hear("settled", ({ detail }) => {
  const [token, settled] = detail.split(" ");
  waiting.get(token!)?.(settled === "true");
  waiting.delete(token!);
});

let downloads = false;
let leaves = false;
let endsAtOnce = Promise.resolve(false);

// A link with `download` starts no navigation that the node could see. The Navigation API does announce it.
(window as { navigation?: EventTarget }).navigation?.addEventListener("navigate", (event) => {
  const { downloadRequest, destination } = event as NavigateEvent;
  downloads ||= downloadRequest != null;
  leaves ||= !destination.sameDocument;
});

let copied: { text: string; html: string } | undefined;

hear("copied", ({ detail }) => {
  const { text, html } = JSON.parse(detail);
  copied = {
    text: String(text).slice(0, MAX_COPIED_CHARS),
    html: String(html).length > MAX_COPIED_CHARS ? "" : String(html),
  };
});

export const lendClipboard = (text: string, html: string, pastes: boolean) =>
  void tell("clipboard", JSON.stringify({ text, html, pastes }));

export function arm(): void {
  downloads = leaves = false;
  tell("arm");
}

export async function settle(ms: number) {
  const missed = releaseGuard()?.message;
  const token = String(Math.random());
  const began = performance.now();
  const settling = new Promise<boolean>((resolve) => {
    // Nobody listens in a frame that may not run scripts, and there nothing is pending.
    if (tell("settle", `${token} ${Math.round(ms)}`)) waiting.set(token, resolve);
    else resolve(true);
  });
  endsAtOnce = settling.then((settled) => settled && !leaves && performance.now() - began < AT_ONCE_MS);
  const settled = await settling;
  const reply = { settled, missed, downloads, copied, title: document.title };
  copied = undefined;
  return reply;
}

/** Resolves as the latest `settle` does, with whether it had next to nothing to wait for. */
export const settledAtOnce = () => endsAtOnce;

/** Resolves once the markup has been read and deferred scripts have run. Images and fonts hold nothing up. */
export function parsed(): Promise<void> | undefined {
  const timing = performance.getEntriesByType("navigation")[0] as PerformanceNavigationTiming | undefined;
  const state = document.readyState;
  if (state === "complete" || (state === "interactive" && (!timing || timing.domContentLoadedEventStart))) return;
  return new Promise((resolve) => {
    document.addEventListener("DOMContentLoaded", () => resolve());
    document.addEventListener("readystatechange", () => document.readyState === "complete" && resolve());
  });
}

/** Resolves at the page's next change, or after `ms`: a change in a shadow tree or of style alone is not observed. */
export function changed(ms: number): Promise<void> {
  return new Promise((resolve) => {
    const done = () => {
      observer.disconnect();
      resolve();
    };
    const observer = new MutationObserver(done);
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    setTimeout(done, ms);
  });
}

/** Whether this is the empty shell of an app, which has a script and shows nothing yet. */
export function isShell(): boolean {
  const body = document.body;
  if (!body || !document.scripts.length || body.getElementsByTagName("*")[200]) return false;
  // With nothing to mount on and no code to fetch, it is no app.
  if (!body.querySelector(":not(script)") && !document.querySelector("script[src]")) return false;
  if (queryAll("a, button, input, select, textarea, canvas, iframe, video, [contenteditable]", body).length)
    return false;
  const hasShadowText = queryAll("*", body).some((element) => element.shadowRoot?.childElementCount);
  const text = body.innerText.trim();
  const spins = () =>
    !!body.querySelector("[aria-busy=true], [role=progressbar], progress") || document.getAnimations().length > 0;
  if (hasShadowText || text.length > MAX_SPLASH_CHARS) return false;
  if (body.querySelectorAll("img").length > 1) return false; // One may be the app's logo.
  return /^\W*(loading\W*)?$/i.test(text.replace(/[^\p{ASCII}…]/gu, "x")) || /(…|\.\.\.)$/.test(text) || spins();
}
