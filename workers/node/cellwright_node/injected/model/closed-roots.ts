/**
 * No script can see a closed shadow root that is declared in markup, and asking the browser about a whole page is slow.
 * So a walk notes the elements that behave as if they had one, and the node asks about those.
 */

import { shadowOf } from "./dom";

const HOSTS = new Set(
  "article aside blockquote div footer h1 h2 h3 h4 h5 h6 header main nav p section span".split(" "),
);
const MAX_SUSPECTS = 20;

const asked = new WeakSet<Element>();
const askedTags = new Set<string>();
let suspects: Element[] = [];

/** It holds nothing that we can see, and yet something gives it a size. */
function isFilledUnseen(element: Element, display: string): boolean {
  const { offsetWidth, offsetHeight } = element as HTMLElement;
  if (!offsetWidth || !offsetHeight || String(element.computedStyleMap().get("height")) !== "auto") return false;
  const { paddingTop, paddingBottom, minHeight } = getComputedStyle(element);
  const own = Math.max(parseFloat(paddingTop) + parseFloat(paddingBottom), parseFloat(minHeight) || 0);
  const isGenerated = ["::before", "::after"].some((pseudo) => getComputedStyle(element, pseudo).content !== "none");
  return !isGenerated && (display === "inline" || element.clientHeight > own + 1);
}

function suspect(element: Element): void {
  if (asked.has(element) || shadowOf(element) || suspects.length >= MAX_SUSPECTS) return;
  asked.add(element);
  suspects.push(element);
}

export function noteIfHost(element: Element, tag: string, display: string): void {
  // A child that no slot takes has no style at all.
  if (!display && element.parentElement) return suspect(element.parentElement);
  if (tag.includes("-")) {
    if (!askedTags.has(tag)) suspect(element);
    askedTags.add(tag);
  } else if (
    HOSTS.has(tag) &&
    (display === "inline" ? !element.hasChildNodes() : !element.childElementCount) &&
    !asked.has(element)
  ) {
    const first = element.firstChild;
    if ((!first || (display !== "inline" && !/\S/.test(element.textContent))) && isFilledUnseen(element, display))
      suspect(element);
  }
}

export function takeSuspects(): Element[] {
  const taken = suspects;
  suspects = [];
  return taken;
}
