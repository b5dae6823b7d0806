/** Whether a drag is over its destination, and whether it has done anything. */

import { controlAround } from "../model/describe";
import { closest, elementAt, holds, lineage, queryAll, Refusal } from "../model/dom";
import { CONTROLS, roleOf } from "../model/roles";
import { itemOf } from "../model/rows";
import { shownText } from "../read/text";
import { mention, type Point, reaches } from "./pointer";

const MAX_BOXES = 50;

let watch:
  | {
      source: Element | null;
      item: Element | null;
      place: string;
      parent: Element | null;
      signature: () => string;
      before: string;
      dropped: boolean;
      known: WeakSet<Element>;
    }
  | undefined;

const placeOf = (item: Element | null) => String(item && [...(item.parentElement?.children ?? [])].indexOf(item));

/** Against its parent, so that scrolling does not count. */
function boxOf(element: Element): string {
  const [own, outer] = [element, element.parentElement ?? element].map((each) => each.getBoundingClientRect()) as [
    DOMRect,
    DOMRect,
  ];
  const scroller = element.parentElement === document.scrollingElement ? null : element.parentElement;
  const [x, y] = [own.x - outer.x + (scroller?.scrollLeft ?? 0), own.y - outer.y + (scroller?.scrollTop ?? 0)];
  return [x, y, own.width, own.height].map(Math.round).join();
}

/** `isFreehand` is for a drag between points, which may select text, pan or draw. */
export function watchMove(source: Element | null, destination: Element | null, isFreehand: boolean): void {
  // A press on selected text would drag that text.
  if (!isFreehand) getSelection()?.removeAllRanges();
  const near = [source, destination].flatMap((end) =>
    end ? [...[...lineage(end)].slice(0, 4), ...queryAll("*", end).slice(0, MAX_BOXES)] : [],
  );
  const signature = () =>
    [
      shownText(document.documentElement),
      queryAll("*").length,
      near.map(
        (part) =>
          `${part.isConnected && boxOf(part)} ${part.ariaValueNow} ${part.childElementCount} ${[...(part.parentElement?.children ?? [])].indexOf(part)}`,
      ),
      destination && [destination.className, ...Object.values((destination as HTMLElement).dataset ?? {})],
      isFreehand && [
        document.documentElement.innerHTML,
        getSelection(),
        near.map((part) => part.scrollTop + part.scrollLeft),
      ],
    ].join("\n");
  const item = source && (source.closest("[draggable=true]") ?? itemOf(source) ?? source);
  const current = (watch = {
    source,
    item,
    place: placeOf(item),
    parent: item?.parentElement ?? null,
    signature,
    before: signature(),
    dropped: false as boolean,
    known: new WeakSet(queryAll("*")),
  });
  // A list takes a drop on itself too, and that is no move.
  const noteDrop = ({ target }: Event) =>
    (current.dropped = !(
      item &&
      current.parent &&
      destination &&
      itemOf(item) === item &&
      !holds(destination, target as Element)
    ));
  // A drag that ends on the control where it began is a click, whatever the page makes of that.
  const noteClick = ({ target }: Event) => (current.dropped ||= CONTROLS.has(roleOf(controlAround(target as Element))));
  addEventListener("click", noteClick, { capture: true, once: true });
  addEventListener("drop", noteDrop, { capture: true, once: true });
}

/** What is dragged, or the picture of it that follows the mouse. */
export const isDragged = (hit: Element) =>
  !!watch &&
  (!!(watch.item && holds(watch.item, hit)) ||
    !!closest(hit, (outer) => !watch!.known.has(outer) && getComputedStyle(outer).position !== "static"));

/** A list makes room for what is dragged, so the mouse may be on that, just where it was wanted. */
export function isOver(destination: Element, point: Point): boolean {
  const hit = elementAt(...point);
  if (hit && reaches(hit, destination)) return true;
  const { left, right, top, bottom } = destination.getBoundingClientRect();
  if (hit && isDragged(hit) && point[0] >= left && point[0] <= right && point[1] >= top && point[1] <= bottom)
    return true;
  const item = watch?.item;
  if (!item?.isConnected) return false;
  const beside = [item.previousElementSibling, item.nextElementSibling].some(
    (other) => other && holds(other, destination),
  );
  const hasMoved = item.parentElement !== watch!.parent || placeOf(item) !== watch!.place;
  return hasMoved && (beside || holds(destination, item));
}

/** Whether anything came of the drag in this document. */
export function hasMoved(destination: Element | null): boolean {
  const ended = watch;
  watch = undefined;
  if (!ended) return true;
  const { source, item, parent } = ended;
  if (item?.isConnected && parent && destination && item.parentElement === parent && placeOf(item) !== ended.place) {
    if (!holds(parent, destination) && !holds(destination, parent))
      throw new Refusal(
        "no_effect",
        `did not take what was dragged. ${mention(item)} only changed its place in its own list`,
      );
  }
  // We cannot read what is drawn on a canvas, and a page that takes a drop may keep what it does to itself.
  const isUnread = [source, destination].some((end) => end?.matches("canvas, :has(> canvas)"));
  return isUnread || ended.signature() !== ended.before || ended.dropped;
}
