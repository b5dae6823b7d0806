/**
 * Tracks the work that an action, or the loading of the page, has caused.
 *
 * While we are armed, whatever starts counts as caused, unless it starts from a callback that was not:
 * a poll, a spinner, a pushed message. Work that keeps repeating itself stops counting.
 */

import { hear, tell } from "../model/channel";
import { newAnimations, noteWhatMoves } from "./animations";
import { forgetChains, goesOn, noteRound, wasCutShort } from "./chains";
import { followsLayout } from "./handlers";
import { apply, type Callable, wrap } from "./wrap";

const MAX_TIMER_MS = 1000;
const MAX_REPEATED_MS = 350;
const ANSWER_MS = 600;
const NEXT_MESSAGE_MS = 150;
const MESSAGE_ROUNDS = 5;
const MAX_LOADING_INTERVAL_MS = 60;
const FRAME_MS = 50;
const ARMED_MS = 4000;
/** How long a chain of promises may be and still be known as the callback's own. */
const MICROTASKS = 40;

const {
  setTimeout: later,
  clearTimeout: cancel,
  queueMicrotask: soon,
  requestAnimationFrame: frame,
  Promise: Native,
} = window;
const then = Native.prototype.then;
const post = MessagePort.prototype.postMessage;
const now = performance.now.bind(performance);

let armedUntil = document.readyState === "loading" ? Infinity : 0;
let pending = new Set<unknown>();
let finished = new Map<string, number>();
let isLoading = true;
let scrolls = 0;
let unrelated = 0;
let posts = 0;
let wakers: (() => void)[] = [];
const listenedTo = new WeakMap<EventTarget, () => void>();
const ourRequests = new WeakSet<object>();

function isCaused(): boolean {
  if (unrelated || now() > armedUntil) return false;
  const source = window.event?.target;
  if (source instanceof XMLHttpRequest) return ourRequests.has(source);
  return source instanceof WebSocket || source instanceof EventSource ? pending.has(source) : true;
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

/** `patience` is how many rounds of it may pass with nothing drawn. */
function trackCallbacks(start: string, stops: string[], patience: (delay: number) => number): void {
  wrap(window, start, (original, self, [callback, ...rest]) => {
    if (typeof callback !== "function") return apply(original, self, [callback, ...rest]);
    const delay = Number(rest[0]) || 0;
    const counts = patience(delay) > 0 && isCaused();
    const key = counts ? `${start} ${delay} ${Function.prototype.toString.call(callback).slice(0, 300)}` : "";
    function run(this: unknown, ...args: unknown[]) {
      const isOurs = pending.has(start + id);
      if (isOurs) noteRound(key);
      else enterUnrelated();
      try {
        return apply(callback as Callable, this, args);
      } finally {
        if (isOurs && !(start === "setInterval" && goesOn(key, patience(delay), delay))) drop(start + id);
      }
    }
    const id: number = apply(original, self, [run, ...rest]);
    if (counts && goesOn(key, patience(delay), delay)) pending.add(start + id);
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

/** Waits for a peer's next message, for a while. One that keeps the page drawing is listened to again. */
function awaitMessage(peer: EventTarget, ms: number, onEnd: (answered: boolean) => void = () => {}): void {
  const end = (answer?: Event) => {
    cancel(timer);
    peer.removeEventListener("message", end);
    listenedTo.delete(peer);
    onEnd(!!answer);
    if (answer && pending.has(peer)) {
      noteRound("message");
      if (goesOn("message", MESSAGE_ROUNDS)) return awaitMessage(peer, NEXT_MESSAGE_MS);
    }
    finish(peer, "");
  };
  const timer = later(end, ms);
  listenedTo.set(peer, () => (cancel(timer), peer.removeEventListener("message", end)));
  peer.addEventListener("message", end);
}

/** A message to a server or a worker is waited for until its answers stop. */
function trackMessages(owner: object, send: string): void {
  // Some only listen, as analytics do. Each holds one reply, and then no more until it has answered in time.
  const mute = new WeakSet<EventTarget>();
  wrap(owner, send, (original, peer: EventTarget, args) => {
    const result = apply(original, peer, args);
    if (!isCaused() || repeats(send) >= MESSAGE_ROUNDS) return result;
    if (!mute.has(peer)) pending.add(peer);
    listenedTo.get(peer)?.();
    awaitMessage(peer, ANSWER_MS, (answered) => {
      finished.set(send, repeats(send) + 1);
      if (answered) mute.delete(peer);
      else mute.add(peer);
    });
    return result;
  });
}

function trackStreams(): void {
  window.EventSource = new Proxy(EventSource, {
    construct(original, args, target) {
      const source = Reflect.construct(original, args, target);
      if (isCaused() && !isLoading) awaitMessage((pending.add(source), source), ANSWER_MS);
      return source;
    },
  });
  wrap(ReadableStreamDefaultReader.prototype, "read", (original, self, args) => {
    const promise = apply(original, self, args);
    if (isCaused() && goesOn("stream", 4 * MESSAGE_ROUNDS)) {
      pending.add(promise);
      const timer = later(drop, ANSWER_MS, promise);
      const done = () => (cancel(timer), noteRound("stream"), drop(promise));
      then.call(promise, done, done);
    } else then.call(promise, enterUnrelated, () => {});
    return promise;
  });
}

/** Work that the browser does for the page on another thread, or at a time of its own choice. */
function trackOtherWork(): void {
  const scheduler = (window as { Scheduler?: { prototype: object } }).Scheduler?.prototype ?? {};
  const owners: [object, string][] = [
    [scheduler, "postTask yield"],
    [Blob.prototype, "text arrayBuffer bytes"],
    [
      window.SubtleCrypto?.prototype ?? {},
      "digest encrypt decrypt sign verify deriveBits deriveKey importKey generateKey",
    ],
    [window, "createImageBitmap"],
  ];
  for (const [owner, names] of owners) {
    for (const name of names.split(" ")) {
      const isLate = (options: unknown) => Number((options as { delay?: number })?.delay) > MAX_TIMER_MS;
      trackPromise(owner, name, (_, args) => (goesOn(name, 50) && !isLate(args[1]) ? (noteRound(name), name) : null));
    }
  }
  for (const name of ["readAsText", "readAsDataURL", "readAsArrayBuffer", "readAsBinaryString"]) {
    wrap(FileReader.prototype, name, (original, reader: FileReader, args) => {
      const result = apply(original, reader, args);
      if (isCaused()) pending.add(reader);
      reader.addEventListener("loadend", () => finish(reader, name), { once: true });
      return result;
    });
  }
  // Wrapping the window's `postMessage` would change which window a message seems to come from.
  addEventListener("message", ({ source }) => source === window && isCaused() && posts++, true);
  addEventListener("scroll", () => isCaused() && scrolls++, { capture: true, passive: true });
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

/** A frame that is off screen may never get one. */
const nextFrame = () =>
  new Native<void>((resolve) => {
    frame(() => resolve());
    later(resolve, FRAME_MS);
  });

async function quiet(givenUp: () => boolean): Promise<void> {
  let animationRounds = 4;
  let messageRounds = 2000;
  let scrollsSeen = followsLayout ? -1 : scrolls;
  while (!givenUp()) {
    const postsBefore = posts;
    await nextTask();
    if (pending.size) await new Native<void>((resolve) => wakers.push(resolve));
    else if (posts === postsBefore || messageRounds-- <= 0 || !(noteRound("post"), goesOn("post", 200))) {
      const moving = animationRounds-- > 0 ? newAnimations() : [];
      if (moving.length) await Native.allSettled(moving.map((animation) => animation.finished));
      else if (scrollsSeen === scrolls) return;
      scrollsSeen = scrolls;
      await nextFrame();
      await nextTask(); // Observers of intersection are told just after the frame.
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
  void quiet(() => over).then(() => answer(!wasCutShort));
}

function arm(): void {
  armedUntil = now() + ARMED_MS;
  pending = new Set();
  finished = new Map();
  wakers = [];
  isLoading = false;
  forgetChains();
  noteWhatMoves();
}

export function trackCauses(): void {
  const rounds = (delay: number) => Math.max(1, Math.min(10, Math.floor(MAX_REPEATED_MS / delay)));
  trackCallbacks("setTimeout", ["clearTimeout", "clearInterval"], (delay) =>
    delay > MAX_TIMER_MS ? 0 : rounds(delay),
  );
  // Nearly every page starts a poll as it loads.
  const intervals = (delay: number) =>
    delay > (isLoading ? MAX_LOADING_INTERVAL_MS : MAX_REPEATED_MS) ? 0 : isLoading ? 2 : rounds(delay);
  trackCallbacks("setInterval", ["clearTimeout", "clearInterval"], intervals);
  trackCallbacks("requestAnimationFrame", ["cancelAnimationFrame"], () => (isLoading ? 4 : 12));
  trackCallbacks("requestIdleCallback", ["cancelIdleCallback"], () => 4);
  trackStreams();
  trackOtherWork();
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
    forgetChains();
  };
  addEventListener("keydown", onKey, true);
}
