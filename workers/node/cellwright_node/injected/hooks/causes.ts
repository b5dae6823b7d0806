/**
 * Tracks the work that an action, or the loading of the page, has caused.
 *
 * While we are armed, whatever starts counts as caused, unless it starts from a callback that was not:
 * a poll, a spinner, a pushed message. Work that keeps repeating itself stops counting.
 */

import { hear, tell } from "../model/channel";
import { alive, shadowRoots } from "./handlers";
import { apply, type Callable, wrap } from "./wrap";

const MAX_TIMER_MS = 1000;
const MAX_REPEATED_MS = 350;
const ANSWER_MS = 600;
const ARMED_MS = 4000;
/** How long a chain of promises may be and still be known as the callback's own. */
const MICROTASKS = 40;
const COSMETIC = /color|shadow|background|border|outline|fill|stroke|filter|decoration/;

const { setTimeout: later, clearTimeout: cancel, queueMicrotask: soon, Promise: Native } = window;
const then = Native.prototype.then;
const post = MessagePort.prototype.postMessage;
const now = performance.now.bind(performance);

let armedUntil = document.readyState === "loading" ? Infinity : 0;
let pending = new Set<unknown>();
let finished = new Map<string, number>();
let alreadyMoving = new WeakSet<Element>();
let unrelated = 0;
let posts = 0;
let wakers: (() => void)[] = [];
const ourRequests = new WeakSet<object>();

function isCaused(): boolean {
  if (unrelated || now() > armedUntil) return false;
  const source = window.event?.target;
  if (source instanceof XMLHttpRequest) return ourRequests.has(source);
  return source instanceof WebSocket ? pending.has(source) : !(source instanceof EventSource);
}

/** Marks the rest of this task as none of the action's doing. */
function enterUnrelated(): void {
  if (now() > armedUntil) return;
  unrelated++;
  let left = MICROTASKS;
  const step = () => (left-- ? soon(step) : unrelated--);
  step();
}

function drop(token: unknown): boolean {
  const ours = pending.delete(token);
  if (ours && !pending.size) for (const wake of wakers.splice(0)) wake();
  return ours;
}

function finish(token: unknown, key: string): void {
  if (drop(token)) finished.set(key, (finished.get(key) ?? 0) + 1);
  else enterUnrelated();
}

const repeats = (key: string) => finished.get(key) ?? 0;

function trackCallbacks(start: string, stops: string[], limit?: (delay: number) => number): void {
  wrap(window, start, (original, self, [callback, ...rest]) => {
    if (typeof callback !== "function") return apply(original, self, [callback, ...rest]);
    const delay = Number(rest[0]) || 0;
    const counts = limit && delay <= MAX_TIMER_MS && isCaused();
    const key = counts ? `${start} ${delay} ${Function.prototype.toString.call(callback).slice(0, 300)}` : "";
    function run(this: unknown, ...args: unknown[]) {
      finish(start + id, key);
      return apply(callback as Callable, this, args);
    }
    const id: number = apply(original, self, [run, ...rest]);
    if (counts && repeats(key) < limit(delay)) pending.add(start + id);
    return id;
  });
  for (const stop of stops) {
    wrap(window, stop, (original, self, args) => {
      if (pending.size) drop(start + args[0]);
      return apply(original, self, args);
    });
  }
}

function trackPromise(owner: object, name: string, keyOf: (self: Response, args: unknown[]) => string | null): void {
  wrap(owner, name, (original, self, args) => {
    const promise = apply(original, self, args);
    const key = isCaused() ? keyOf(self, args) : null;
    if (key !== null) pending.add(promise);
    const done = (value: unknown) => (finish(promise, key ?? ""), value);
    return then.call(promise, done, (error) => {
      throw done(error);
    });
  });
}

function requestKey(method: unknown, url: unknown): string | null {
  const key = `${method} ${url}`;
  return repeats(key) < (String(method).toUpperCase() === "GET" ? 2 : 10) ? key : null;
}

function trackRequests(): void {
  trackPromise(window, "fetch", (_, [input, init]) => {
    const options = (init ?? (input instanceof Request ? input : {})) as RequestInit;
    // A beacon's answer changes nothing on the page.
    if (options.keepalive) return null;
    return requestKey(options.method ?? "GET", input instanceof Request ? input.url : input);
  });
  for (const read of ["json", "text", "arrayBuffer", "blob", "bytes", "formData"]) {
    trackPromise(Response.prototype, read, (response) =>
      response.headers?.get("content-type")?.includes("event-stream") ? null : "",
    );
  }
  const opened = new WeakMap<XMLHttpRequest, [unknown, unknown]>();
  wrap(XMLHttpRequest.prototype, "open", (original, self, args) => {
    const result = apply(original, self, args);
    opened.set(self, [args[0], args[1]]);
    return result;
  });
  wrap(XMLHttpRequest.prototype, "send", (original, request: XMLHttpRequest, args) => {
    const key = isCaused() ? requestKey(...(opened.get(request) ?? ["", ""])) : null;
    const result = apply(original, request, args);
    if (key === null || request.readyState === XMLHttpRequest.DONE) ourRequests.delete(request);
    else {
      ourRequests.add(request);
      pending.add(request);
      request.addEventListener("loadend", () => finish(request, key), { once: true });
    }
    return result;
  });
  wrap(MessagePort.prototype, "postMessage", (original, self, args) => {
    if (isCaused()) posts++;
    return apply(original, self, args);
  });
}

/** A message to a server or a worker is waited for until the next one comes back. */
function trackMessages(owner: object, send: string): void {
  // Some only listen, as analytics do. Each holds one reply, and then no more until it has answered in time.
  const mute = new WeakSet<EventTarget>();
  const asked = new WeakSet<EventTarget>();
  wrap(owner, send, (original, peer: EventTarget, args) => {
    const result = apply(original, peer, args);
    if (!isCaused() || repeats(send) >= 3) return result;
    if (!mute.has(peer)) pending.add(peer);
    if (asked.has(peer)) return result;
    asked.add(peer);
    const end = (answer?: Event) => {
      cancel(timer);
      peer.removeEventListener("message", end);
      asked.delete(peer);
      if (answer) mute.delete(peer);
      else mute.add(peer);
      finish(peer, send);
    };
    const timer = later(end, ANSWER_MS);
    peer.addEventListener("message", end);
    return result;
  });
}

function trackDatabases(owner: object, start: string, endings: string[]): void {
  wrap(owner, start, (original, self, args) => {
    const work: EventTarget = apply(original, self, args);
    if (isCaused() && repeats(start) < 50) {
      pending.add(work);
      for (const ending of endings) work.addEventListener(ending, () => finish(work, start));
    }
    return work;
  });
}

function runningAnimations(): Animation[] {
  const scopes = [document, ...alive(shadowRoots)];
  return scopes.flatMap((scope) => scope.getAnimations()).filter((animation) => animation.playState === "running");
}

/** Whether it will end soon, and may change what can be read or clicked. A spinner, a ripple or a tint does not. */
function matters(animation: Animation): boolean {
  const effect = animation.effect as KeyframeEffect | null;
  const target = effect?.target;
  if (!target || effect.pseudoElement || alreadyMoving.has(target)) return false;
  if (!target.hasChildNodes() && !target.shadowRoot) return false;
  if (animation instanceof CSSTransition && COSMETIC.test(animation.transitionProperty)) return false;
  return Number(effect.getComputedTiming().endTime) - Number(animation.currentTime) <= MAX_TIMER_MS;
}

let ticks: MessageChannel | undefined;
const tickWaiters: (() => void)[] = [];

/** Lets the tasks that are queued run. Unlike a timer, it has no least delay. */
function nextTask(): Promise<void> {
  if (!ticks) {
    ticks = new MessageChannel();
    ticks.port1.onmessage = () => tickWaiters.shift()?.();
  }
  apply(post, ticks.port2, [0]);
  return new Native((resolve) => tickWaiters.push(resolve));
}

async function quiet(givenUp: () => boolean): Promise<void> {
  let animationRounds = 2;
  let messageRounds = 200;
  while (!givenUp()) {
    const postsBefore = posts;
    await nextTask();
    if (pending.size) await new Native<void>((resolve) => wakers.push(resolve));
    else if (posts === postsBefore || messageRounds-- <= 0) {
      const moving = animationRounds-- > 0 ? runningAnimations().filter(matters) : [];
      if (!moving.length) return;
      await Native.allSettled(moving.map((animation) => animation.finished));
    }
  }
}

function settle(token: string, ms: number): void {
  let over = false;
  const answer = (settled: boolean) => {
    if (!over) tell("settled", `${token} ${settled}`);
    over = true;
    cancel(timer);
  };
  const timer = later(answer, ms, false);
  armedUntil = now() + ms + 500;
  void quiet(() => over).then(() => answer(true));
}

function arm(): void {
  armedUntil = now() + ARMED_MS;
  pending = new Set();
  finished = new Map();
  wakers = [];
  const targets = runningAnimations().map((animation) => (animation.effect as KeyframeEffect | null)?.target);
  alreadyMoving = new WeakSet(targets.filter((target) => !!target));
}

export function trackCauses(): void {
  const timerRepeats = (delay: number) => Math.max(1, Math.min(10, Math.floor(MAX_REPEATED_MS / delay)));
  trackCallbacks("setTimeout", ["clearTimeout", "clearInterval"], timerRepeats);
  trackCallbacks("requestAnimationFrame", ["cancelAnimationFrame"], () => 4);
  trackCallbacks("setInterval", []);
  trackRequests();
  trackMessages(WebSocket.prototype, "send");
  trackMessages(Worker.prototype, "postMessage");
  trackDatabases(IDBFactory.prototype, "open", ["success", "error", "blocked"]);
  trackDatabases(IDBDatabase.prototype, "transaction", ["complete", "abort"]);
  // What follows a dialog is still the action's doing, however long the answer took.
  for (const dialog of ["alert", "confirm", "prompt"]) {
    wrap(window, dialog, (original, self, args) => {
      const answer = apply(original, self, args);
      armedUntil = Math.max(armedUntil, now() + ARMED_MS);
      return answer;
    });
  }
  hear("arm", arm);
  hear("settle", ({ detail }) => {
    const [token, ms] = detail.split(" ");
    settle(token!, Number(ms));
  });
  addEventListener("DOMContentLoaded", () => (armedUntil = now() + ARMED_MS), { once: true });
  // Each key of a long text is a fresh cause.
  const onKey = () => {
    if (now() > armedUntil) return;
    armedUntil = now() + ARMED_MS;
    finished.clear();
  };
  addEventListener("keydown", onKey, true);
}
