/** How a target looks, so that a change which no line of a snapshot shows is not passed off as none. */

import { lineage, queryAll } from "../model/dom";

const MAX_PARTS = 12;
const SHAPE = [
  "visibility",
  "display",
  "opacity",
  "transform",
  "rotate",
  "background-image",
  "font-weight",
  "text-decoration-line",
  "content",
];
/** The mouse and the focus change these too, so they count only when the markup has changed as well. */
const PAINT = [
  "color",
  "background-color",
  "border-top-color",
  "border-bottom-color",
  "fill",
  "stroke",
  "box-shadow",
  "filter",
];

interface Look {
  classes: string[];
  markup: string;
  surroundings: string;
  shape: string;
  paint: string;
}

const looks = new WeakMap<Element, Look>();

const attributesOf = (element: Element) =>
  element
    .getAttributeNames()
    .map((name) => `${name}=${element.getAttribute(name)}`)
    .join();

function lookOf(element: Element): Look {
  const parts =
    element.firstElementChild || element.shadowRoot
      ? [element, ...queryAll("*", element).slice(0, MAX_PARTS)]
      : [element];
  const styles = parts.map((part) => getComputedStyle(part));
  for (const part of parts.slice(0, 4)) {
    for (const pseudo of ["::before", "::after"]) {
      const style = getComputedStyle(part, pseudo);
      if (style.content !== "none") styles.push(style);
    }
  }
  const read = (names: string[]) =>
    styles.map((style) => names.map((name) => style.getPropertyValue(name)).join()).join("\n");
  const drawing = (part: Element) =>
    ["d", "href", "xlink:href", "src", "points"].map((name) => part.getAttribute(name));
  return {
    classes: parts.flatMap((part) => [...part.classList]),
    markup: parts.map(attributesOf).join("\n"),
    surroundings: [...lineage(element)].map(attributesOf).join("\n"),
    shape: `${read(SHAPE)} ${parts.map(drawing)} ${parts.length > MAX_PARTS ? "" : element.textContent}`,
    paint: read(PAINT),
  };
}

export function noteLook(element: Element): void {
  if (element !== document.body && element !== document.documentElement) looks.set(element, lookOf(element));
}

/** The end of a sentence about the element, or null if it looks as it did before it was last acted on. */
export function changeOfLook(element: Element): string | null {
  const before = looks.get(element);
  if (!before) return null;
  if (element.matches("canvas, video, embed, object"))
    return "is a picture that no snapshot shows, and may have changed";
  const now = lookOf(element);
  const isRestyled = before.markup !== now.markup || before.surroundings !== now.surroundings;
  if (before.shape === now.shape && !(isRestyled && before.paint !== now.paint)) return null;
  const only = (these: string[], those: string[]) =>
    [...new Set(these)].filter((name) => /^[\w-]{1,40}$/.test(name) && !those.includes(name));
  const [gained, lost] = [only(now.classes, before.classes), only(before.classes, now.classes)];
  const classes = [gained[0] && `gained the class "${gained[0]}"`, lost[0] && `lost the class "${lost[0]}"`].filter(
    Boolean,
  );
  if (classes.length) return `looks different, and has ${classes.join(" and ")}`;
  return isRestyled ? "looks different" : "looks different, perhaps only because of the mouse or the focus";
}
