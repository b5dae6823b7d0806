/** Scrolling, and saying whether anything moved. */

import { bodyScrollsPage } from "../model/clipping";
import { closest, elementAt, lineage } from "../model/dom";

const page = () => document.scrollingElement ?? document.documentElement;

function scrolls(element: Element, dx: number, dy: number): boolean {
  if (element === document.documentElement || (element === document.body && page() === element)) return false;
  const style = getComputedStyle(element);
  if (bodyScrollsPage(element)) return false;
  const allows = (overflow: string) => overflow === "auto" || overflow === "scroll";
  return (
    (dy !== 0 && allows(style.overflowY) && element.scrollHeight > element.clientHeight + 1) ||
    (dx !== 0 && allows(style.overflowX) && element.scrollWidth > element.clientWidth + 1)
  );
}

function positionOf(pane: Element) {
  const [x, y] = [Math.round(pane.scrollLeft), Math.round(pane.scrollTop)];
  return { x, y, max_x: pane.scrollWidth - pane.clientWidth, max_y: pane.scrollHeight - pane.clientHeight };
}

/** With no target it is the page, unless an open dialog or a pane in the middle of the screen is what scrolls. */
function paneFor(target: Element | null, dx: number, dy: number): Element {
  const inner = closest(target ?? elementAt(innerWidth / 2, innerHeight / 2), (element) => scrolls(element, dx, dy));
  if (target || !inner) return inner ?? page();
  const { max_x, max_y } = positionOf(page());
  const pinned = [...lineage(inner)].some((element) => getComputedStyle(element).position === "fixed");
  return !pinned && (dy ? max_y : max_x) > 1 ? page() : inner;
}

/** Scroll events and observers run with the next frame. A frame that is off screen may never get one. */
export const nextFrame = () =>
  new Promise<void>((resolve) => {
    requestAnimationFrame(() => setTimeout(resolve));
    setTimeout(resolve, 200);
  });

export async function scroll(target: Element | null, dx: number, dy: number) {
  const intoView = !dx && !dy;
  const pane = paneFor(intoView ? (target?.parentElement ?? null) : target, dx, intoView ? 1 : dy);
  const before = positionOf(pane);
  if (intoView) target?.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  else pane.scrollBy({ left: dx, top: dy, behavior: "instant" });
  const after = positionOf(pane);
  const moved = after.x !== before.x || after.y !== before.y;
  if (moved) await nextFrame();
  return { moved, ...after };
}

let watched: [Element, ReturnType<typeof positionOf>][] = [];

export function beforeWheel(target: Element, dx: number, dy: number): void {
  const panes = [...lineage(target)].filter((element) => scrolls(element, dx, dy));
  watched = [...panes, page()].map((pane) => [pane, positionOf(pane)]);
}

/** A wheel scrolls on another thread, and the page hears of it a frame or two later. */
export async function afterWheel() {
  for (let frames = 0; frames < 4; frames++) {
    await nextFrame();
    const moved = watched.find(([pane, { x, y }]) => positionOf(pane).x !== x || positionOf(pane).y !== y);
    if (moved) return { moved: true, ...positionOf(moved[0]) };
  }
  return { moved: false, ...positionOf(watched[0]![0]) };
}
