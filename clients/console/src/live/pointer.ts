/** A mouse, a pen or a finger on the picture, as events in the page's own coordinates. */

import type { Connection } from "./connection";

const BUTTONS = ["left", "middle", "right"];
const DOUBLE_CLICK_MS = 400;
const SLOP_PX = 8;
const LINE_PX = 40;

export const modifiersOf = (event: MouseEvent | KeyboardEvent) =>
  +event.altKey | (+event.ctrlKey << 1) | (+event.metaKey << 2) | (+event.shiftKey << 3);

const distance = (a: MouseEvent, b: MouseEvent) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

export function forwardPointer(connection: Connection, keyboard: HTMLElement, signal: AbortSignal): void {
  const { canvas } = connection;
  let pressed: PointerEvent | undefined;
  let swiped: PointerEvent | undefined;
  let count = 1;

  function on<K extends keyof HTMLElementEventMap>(name: K, listener: (event: HTMLElementEventMap[K]) => void) {
    canvas.addEventListener(name, listener, { signal, passive: false });
  }

  /** The picture is centred in its box, at the largest size that fits. */
  function pointOf(event: MouseEvent) {
    const box = canvas.getBoundingClientRect();
    const { width, height } = connection.size;
    const scale = Math.min(box.width / width, box.height / height);
    return {
      x: (event.clientX - box.left - box.width / 2) / scale + width / 2,
      y: (event.clientY - box.top - box.height / 2) / scale + height / 2,
    };
  }

  function send(type: string, event: MouseEvent, fields: object = {}) {
    connection.send({ type, ...pointOf(event), buttons: event.buttons, modifiers: modifiersOf(event), ...fields });
  }

  on("pointerdown", (event) => {
    if (!event.isPrimary || event.button > 2) return;
    const again =
      pressed && event.timeStamp - pressed.timeStamp < DOUBLE_CLICK_MS && distance(event, pressed) < SLOP_PX;
    [count, pressed, swiped] = [again ? Math.min(count + 1, 3) : 1, event, undefined];
    if (event.pointerType === "touch") return;
    canvas.setPointerCapture(event.pointerId);
    keyboard.focus({ preventScroll: true });
    send("down", event, { button: BUTTONS[event.button], count });
  });

  on("pointermove", (event) => {
    if (event.pointerType !== "touch") return send("move", event, { button: event.buttons & 1 ? "left" : "none" });
    if (!event.isPrimary || !pressed || (!swiped && distance(event, pressed) < SLOP_PX)) return;
    const last = swiped ?? pressed;
    swiped = event;
    // A zoomed picture moves first, and what is left of the swipe scrolls the page.
    const frame = canvas.parentElement!;
    const { scrollLeft, scrollTop } = frame;
    frame.scrollBy(last.clientX - event.clientX, last.clientY - event.clientY);
    const [from, to] = [pointOf(last), pointOf(event)];
    const [dx, dy] = [
      frame.scrollLeft === scrollLeft ? from.x - to.x : 0,
      frame.scrollTop === scrollTop ? from.y - to.y : 0,
    ];
    if (dx || dy) send("wheel", pressed, { buttons: 0, dx, dy });
  });

  on("pointerup", (event) => {
    if (!event.isPrimary || event.button > 2 || swiped) return;
    if (event.pointerType === "touch") {
      send("move", event);
      send("down", event, { button: "left", buttons: 1, count });
      const { x, y } = pointOf(event);
      const boxes = (connection.state?.focus?.text_boxes ?? []) as [number, number, number, number][];
      if (boxes.some(([left, top, right, bottom]) => x >= left && x <= right && y >= top && y <= bottom))
        keyboard.focus({ preventScroll: true });
    }
    send("up", event, { button: BUTTONS[event.button], count });
  });

  on("wheel", (event) => {
    event.preventDefault();
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : LINE_PX;
    send("wheel", event, { dx: event.deltaX * unit, dy: event.deltaY * unit });
  });

  on("mousedown", (event) => event.preventDefault()); // It would take the focus, and close a phone's keyboard.
  on("contextmenu", (event) => event.preventDefault());
}
