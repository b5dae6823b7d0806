/** Finds a point at which real input will reach an element, or says what is in the way. */

import { closest, elementAt, holds, isShown, lineage, parentOf, queryAll, Refusal, shorten } from "../model/dom";
import { labelsOf, nameOf, textOf } from "../model/names";
import { editorOf } from "../model/editors";
import { isInItsRow, refer } from "../model/refs";
import { forgetItems } from "../model/rows";
import { CONTROLS, roleOf } from "../model/roles";
import { titled } from "../read/snapshot";

export type Point = [x: number, y: number];

const SPOTS: Point[] = [
  [0.5, 0.5],
  [0.15, 0.5],
  [0.85, 0.5],
  [0.5, 0.15],
  [0.5, 0.85],
  [0.03, 0.1],
  [0.97, 0.9],
];
const ALIGNMENTS: (ScrollLogicalPosition | null)[] = [null, "center", "end", "start"];
type Alignment = [block: ScrollLogicalPosition, inline: ScrollLogicalPosition];
/** Sticky rows and columns may cover the middle of a pane, or its edges. */
const SIDES = ["center", "end", "start"] as const;
const PLACES: (Alignment | null)[] = [
  null,
  ...SIDES.flatMap((inline) => SIDES.map((block): Alignment => [block, inline])),
];
const NUDGES = [0.25, -0.25, 0.12, -0.12, 0.38, -0.38];
const GRID = 12;
const FINE_SPOTS = Array.from({ length: GRID * GRID }, (_, n): Point => [
  ((n % GRID) + 0.5) / GRID,
  (Math.floor(n / GRID) + 0.5) / GRID,
]);
const MAX_DECORATED_HEIGHT = 100;

const isControl = (element: Element) => CONTROLS.has(roleOf(element));

/** For a message. The node turns each `<#id>` into a ref. */
export function mention(element: Element): string {
  const role = roleOf(element);
  const name = nameOf(element, role).text || textOf(element);
  return `${titled(role || element.localName.replace(/[^\w-]/g, ""), shorten(name, 80).replaceAll("<#", "<"))} <#${refer(element)}>`;
}

function boxesOf(element: Element): DOMRect[] {
  if (element instanceof HTMLAreaElement) return areaBoxes(element);
  const hasSize = (box: DOMRect) => box.width >= 1 && box.height >= 1;
  const own = [...element.getClientRects()].filter(hasSize);
  if (own.length) return own;
  // It has no box of its own, or its children float out of it.
  const range = new Range();
  range.selectNodeContents(element);
  return [...range.getClientRects()].filter(hasSize);
}

function imageOf(area: Element): Element | null {
  return document.querySelector(`img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`);
}

function areaBoxes(area: HTMLAreaElement): DOMRect[] {
  const image = imageOf(area)?.getBoundingClientRect();
  if (!image) return [];
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const corners = area.shape.startsWith("circ") ? numbers.slice(0, 2) : numbers;
  const [xs, ys] = [0, 1].map((axis) => corners.filter((_, n) => n % 2 === axis)) as [number[], number[]];
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.left + left, image.top + top, Math.max(...xs) - left + 1, Math.max(...ys) - top + 1)];
}

/** `finely` also finds a ring, a line or a corner that is all of it that shows. */
function* pointsOn(element: Element, finely: boolean): Generator<Point> {
  if (finely && element instanceof SVGGeometryElement) {
    for (const part of [0.5, 0.25, 0.75, 0.1, 0.9]) {
      const { x, y } = element
        .getPointAtLength(element.getTotalLength() * part)
        .matrixTransform(element.getScreenCTM()!);
      yield [x, y];
    }
  }
  for (const box of boxesOf(element).slice(0, 4)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    if (width >= 1 && height >= 1)
      for (const [x, y] of finely ? FINE_SPOTS : SPOTS) yield [left + x * width, top + y * height];
  }
}

/** Whether a click that lands on `hit` is a click on `target`. */
export function reaches(hit: Element, target: Element): boolean {
  if (holds(target, hit)) return true;
  const editor = editorOf(target);
  if (editor) return holds(editor.root, hit);
  const nearest = closest(hit, (element) => element.localName === "label" || isControl(element));
  if (nearest instanceof HTMLLabelElement) return nearest.control === target || nearest.contains(target);
  if (nearest && holds(nearest, target)) return getComputedStyle(target).pointerEvents === "none";
  if (nearest || !(target instanceof HTMLInputElement)) return false;
  // Libraries draw a placeholder or a tick over their input, inside one small wrapper that takes the click.
  const wrapper = [...lineage(parentOf(target))].slice(0, 3).find((outer) => holds(outer, hit));
  return (
    !!wrapper &&
    wrapper !== document.body &&
    wrapper.getBoundingClientRect().height < MAX_DECORATED_HEIGHT &&
    !closest(hit, (e) => !holds(e, target) && getComputedStyle(e).position === "fixed")
  );
}

export function coveredBy(hit: Element, target: Element): Refusal {
  const apart = [...lineage(hit)].filter((element) => !holds(element, target));
  const cover =
    apart.find((element) => /dialog/.test(roleOf(element))) ??
    apart.findLast((element) => getComputedStyle(element).position !== "static") ??
    hit;
  const buttons = queryAll("button, [role=button], input[type=button], input[type=submit]", cover).filter(isShown);
  const offers = buttons.length ? `, which has ${buttons.slice(0, 4).map(mention).join(", ")}` : "";
  return new Refusal("covered", `is under ${mention(cover)}${offers}`);
}

/** Scrolls to one place after another, at each of which the element may be clear. */
function* positions(element: Element): Generator<boolean> {
  for (const place of PLACES) {
    if (place) element.scrollIntoView({ block: place[0], inline: place[1], behavior: "instant" });
    yield false;
  }
  const centre = () => element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  centre();
  yield true;
  const scrolls = (outer: Element) => /auto|scroll/.test(getComputedStyle(outer).overflow);
  const pane = closest(parentOf(element), scrolls) ?? document.scrollingElement!;
  for (const [x, y] of NUDGES.flatMap((part): Point[] => [
    [part, 0],
    [0, part],
  ])) {
    pane.scrollBy({ left: x * pane.clientWidth, top: y * pane.clientHeight, behavior: "instant" });
    yield false;
    centre();
  }
}

/** `passes` is what may lie over it and does not count, such as the thing that is being dragged. */
export function aim(target: Element, passes: (hit: Element) => boolean = () => false): Point {
  const drawn = target instanceof HTMLAreaElement ? imageOf(target) : target;
  const editor = editorOf(target);
  const surfaces = editor
    ? [editor.root]
    : [...(drawn && isShown(drawn) ? [target] : []), ...labelsOf(target).filter(isShown)];
  // A switch is often an input of no size, in a wrapper that is painted and takes the click.
  if (surfaces[0] === target && target.matches("[type=checkbox], [type=radio]")) surfaces.push(parentOf(target)!);
  let cover: Element | undefined;
  const walks = surfaces.map((surface) => ({ surface, places: positions(surface === target ? drawn! : surface) }));
  for (let more = walks.length > 0; more;) {
    for (const { surface, places } of walks) {
      const { value: finely, done } = places.next();
      more = !done;
      let onInnerControl: Point | undefined;
      for (const point of done ? [] : pointsOn(surface, finely)) {
        const hit = elementAt(...point);
        if (!hit) continue;
        if (!reaches(hit, target)) {
          if (passes(hit)) return point;
          // An ancestor is what shows where the element is clipped. A modal's backdrop belongs to its dialog.
          if (!holds(hit, surface)) cover = hit;
        } else if (closest(hit, (inner) => inner === target || isControl(inner)) === target || !holds(target, hit)) {
          return point;
        } else onInnerControl ??= point;
      }
      if (onInnerControl) return onInnerControl;
    }
  }
  if (cover) throw coveredBy(cover, target);
  const modal = document.querySelector("dialog:modal");
  if (modal && surfaces.length && !holds(modal, target)) throw coveredBy(modal, target);
  throw new Refusal("not_visible", "is hidden, or out of reach of the mouse. Open the menu or section that holds it");
}

/** Where a frame's viewport lies in this one, and at what scale. */
function placeOf(frame: Element) {
  const box = frame.getBoundingClientRect();
  const style = getComputedStyle(frame);
  const { offsetWidth, offsetHeight } = frame as HTMLElement;
  const [scaleX, scaleY] = [box.width / offsetWidth || 1, box.height / offsetHeight || 1];
  const left = box.left + (frame.clientLeft + parseFloat(style.paddingLeft)) * scaleX;
  const top = box.top + (frame.clientTop + parseFloat(style.paddingTop)) * scaleY;
  return { left, top, scaleX, scaleY };
}

/** A point of a frame in this document's own coordinates, wherever that is. */
export function besideFrame(frame: Element, [x, y]: Point): Point {
  const { left, top, scaleX, scaleY } = placeOf(frame);
  return [left + x * scaleX, top + y * scaleY];
}

export function intoFrame(frame: Element, [x, y]: Point): Point {
  const { left, top, scaleX, scaleY } = placeOf(frame);
  return [(x - left) / scaleX, (y - top) / scaleY];
}

/** Brings a point of a frame onto the screen, and gives it in this document's own coordinates. */
export function outOfFrame(frame: Element, [x, y]: Point): Point {
  let cover: Element | null = null;
  const here = () => besideFrame(frame, [x, y]);
  for (const block of ALIGNMENTS) {
    if (block) {
      frame.scrollIntoView({ block, inline: "center", behavior: "instant" });
      // A frame may be taller than the screen.
      const offScreen = here()[1] < 0 || here()[1] >= innerHeight;
      if (offScreen) scrollBy({ top: here()[1] - innerHeight / 2, behavior: "instant" });
    }
    const hit = elementAt(...here());
    if (hit === frame) return here();
    if (hit && !holds(hit, frame)) cover = hit;
  }
  throw cover ? coveredBy(cover, frame) : new Refusal("not_visible", "is in a frame that is hidden");
}

const PRESS_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];
let guard: { stop: AbortController; intruder?: Refusal } | undefined;

/** The page can change between our hit test and the press, on hover for one. Then the press is swallowed. */
export function guardPress(target: Element, hasScrolled: boolean): void {
  releaseGuard();
  const current: NonNullable<typeof guard> = (guard = { stop: new AbortController() });
  let judged = false;
  const judge = (event: Event) => {
    if (!event.isTrusted) return;
    if (!judged) {
      judged = true;
      const { clientX, clientY } = event as MouseEvent;
      const hit = elementAt(clientX, clientY);
      // An element that redraws itself on hover has a successor in its place.
      if (hit && target.isConnected && !reaches(hit, target) && !isAtEdge(target, clientX, clientY))
        current.intruder = coveredBy(hit, target);
      else if (hasScrolled && (forgetItems(), !isInItsRow(target)))
        current.intruder = new Refusal("stale_ref", "had come to stand for another row");
    }
    if (!current.intruder) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of PRESS_EVENTS) addEventListener(type, judge, { capture: true, signal: current.stop.signal });
  setTimeout(() => current.stop.abort(), 2000);
}

/** Events round their coordinates, which can put them just off a very small element. */
function isAtEdge(target: Element, x: number, y: number): boolean {
  const hit = elementAt(x + 0.5, y + 0.5);
  return !!hit && reaches(hit, target);
}

/** Returns what took the guarded press, if anything did. */
export function releaseGuard(): Refusal | undefined {
  const ended = guard;
  guard = undefined;
  ended?.stop.abort();
  return ended?.intruder;
}
