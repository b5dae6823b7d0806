/** Refs drawn on their elements, for as long as a picture takes, and the part of the page that one element covers. */

import { reaches, type Point } from "../input/pointer";
import { elementAt, isShown, Refusal } from "../model/dom";
import { peek } from "../model/refs";

const COLOURS = ["#b3001b", "#0b5394", "#1b6b30", "#6a1b9a"];

let overlay: HTMLElement | undefined;

export function removeLabels(): void {
  overlay?.remove();
  overlay = undefined;
}

function isSeen(element: Element, box: DOMRect, beyondScreen: boolean): boolean {
  if (!box.width || !box.height) return false;
  const points: Point[] = [0.5, 0.1, 0.9].map((part) => [box.left + box.width * part, box.top + box.height * part]);
  const hits = points.map((point) => elementAt(...point)).filter((hit) => !!hit);
  return hits.length ? hits.some((hit) => reaches(hit, element)) : beyondScreen;
}

export function drawLabels(refs: [element: number, ref: string][], beyondScreen: boolean): void {
  removeLabels();
  const boxes = refs.flatMap(([id, ref]) => {
    const element = peek(id);
    const drawn = element && (isShown(element) ? element : (element as HTMLInputElement).labels?.[0]);
    const box = drawn?.getBoundingClientRect();
    return box && isSeen(element!, box, beyondScreen) ? [{ ref, box }] : [];
  });
  overlay = document.createElement("div");
  overlay.popover = "manual"; // So that it is above dialogs too.
  overlay.style.cssText =
    "all: initial !important; position: absolute !important; left: 0 !important; top: 0 !important; pointer-events: none !important";
  const root = overlay.attachShadow({ mode: "closed" });
  boxes.forEach(({ ref, box }, n) => {
    const [frame, label] = [document.createElement("div"), document.createElement("div")];
    const colour = COLOURS[n % COLOURS.length];
    const place = `left: ${box.left + scrollX}px; top: ${box.top + scrollY}px; width: ${box.width}px; height: ${box.height}px`;
    frame.style.cssText = `position: absolute; ${place}; box-shadow: inset 0 0 0 1px ${colour}`;
    label.style.cssText = `position: absolute; top: ${-Math.min(10, Math.max(0, box.top))}px; padding: 0 2px; font: bold 11px/12px sans-serif; color: white; background: ${colour}`;
    label.textContent = ref;
    frame.append(label);
    root.append(frame);
  });
  document.documentElement.append(overlay);
  overlay.showPopover();
}

/** Its corners in the viewport, once it has been brought into view. */
export function cornersOf(element: Element): [Point, Point] {
  element.scrollIntoView({ block: "nearest", inline: "nearest", behavior: "instant" });
  const { left, top, right, bottom, width, height } = element.getBoundingClientRect();
  if (!width || !height || !isShown(element))
    throw new Refusal("not_visible", "is not drawn, so it cannot be pictured");
  return [
    [left, top],
    [right, bottom],
  ];
}
