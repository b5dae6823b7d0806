/** Notes which elements listen for clicks, and which have closed shadow roots, and reports both when asked. */

import { answer, eventName, hear, send } from "../model/channel";
import { apply, wrap } from "./wrap";

const CLICKS = new Set(["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"]);
const KEYS = new Set(["keydown", "keypress", "keyup"]);
const MAX_UNREPORTED = 200_000;

export const shadowRoots = new Set<WeakRef<ShadowRoot>>();

/** Whether the page draws in answer to scrolling or layout, which it hears of only with the next frame. */
export let followsLayout = false;

/** React keeps an element's handlers in a property of its own. */
function hasKeyHandler(element: HTMLElement): boolean {
  const props = Object.entries(element).find(([name]) => name.startsWith("__reactProps"))?.[1];
  return !!(
    element.onkeydown ||
    element.onkeypress ||
    element.onkeyup ||
    props?.onKeyDown ||
    props?.onKeyPress ||
    props?.onKeyUp
  );
}

export function trackHandlers(): void {
  const hearsKeys = new WeakSet<object>();
  const noted = new WeakSet<object>();
  const delegates = new WeakSet<object>();
  const clickables = new Set<WeakRef<HTMLElement>>();
  const note = (target: unknown) => {
    if (!(target instanceof HTMLElement) || noted.has(target) || clickables.size >= MAX_UNREPORTED) return;
    noted.add(target);
    clickables.add(new WeakRef(target));
  };

  wrap(EventTarget.prototype, "addEventListener", (original, self, args) => {
    if (CLICKS.has(args[0])) note(self);
    else if (KEYS.has(args[0])) hearsKeys.add(self ?? window);
    else if (args[0] === "scroll") followsLayout = true;
    // A framework's root listens for everything, on behalf of what is inside it.
    else if (args[0] === "gotpointercapture" && self) delegates.add(self);
    return apply(original, self, args);
  });
  // React sets a handler that does nothing on each element that has an `onClick`.
  const onclick = Object.getOwnPropertyDescriptor(HTMLElement.prototype, "onclick")!;
  wrap(onclick, "set", (original, self, args) => {
    if (args[0]) note(self);
    return apply(original, self, args);
  });
  Object.defineProperty(HTMLElement.prototype, "onclick", onclick);
  wrap(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    shadowRoots.add(new WeakRef(root));
    return root;
  });

  for (const observer of [IntersectionObserver, ResizeObserver]) {
    wrap(
      observer.prototype,
      "observe",
      (original, self, args) => ((followsLayout = true), apply(original, self, args)),
    );
  }
  answer("keys", (field) => {
    const hears = (target: object) =>
      (hearsKeys.has(target) && !delegates.has(target)) || hasKeyHandler(target as HTMLElement);
    if (hears(field)) return "own";
    for (let node: Node | null = field; node; node = node.parentNode ?? (node as ShadowRoot).host)
      if (hears(node)) return "above";
    return hearsKeys.has(window) || onkeydown || onkeyup ? "above" : undefined;
  });

  let reported = new WeakSet<object>();
  // A submit event can carry an element to another world. Other events hide one that is in a shadow tree.
  hear("report", ({ detail }) => {
    if (detail === "all") reported = new WeakSet();
    for (const root of alive(shadowRoots)) {
      if (root.mode === "open" || reported.has(root)) continue;
      const submitter = [...root.querySelectorAll("*")].find((element) => element instanceof HTMLElement);
      if (!submitter) continue;
      reported.add(root);
      send(new SubmitEvent(eventName("root"), { submitter }));
    }
    for (const submitter of alive(clickables)) {
      if (reported.has(submitter) || delegates.has(submitter)) continue;
      reported.add(submitter);
      send(new SubmitEvent(eventName("clickable"), { submitter }));
    }
  });
}

export function* alive<T extends object>(references: Set<WeakRef<T>>): Generator<T> {
  for (const reference of references) {
    const value = reference.deref();
    if (value) yield value;
    else references.delete(reference);
  }
}
