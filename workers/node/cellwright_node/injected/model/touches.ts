/** What has been edited and scrolled in this document. Every bundle of our world shares it, and the page sees none. */

interface Touches {
  edited: WeakSet<EventTarget>;
  /** Had a key or a paste. Editors take those for themselves, and no input event follows. */
  keyed: WeakSet<EventTarget>;
  scrolled: Set<Element>;
}

const MAX_SCROLLED = 200;

export const touches = ((globalThis as { cellwrightTouches?: Touches }).cellwrightTouches ??= {
  edited: new WeakSet(),
  keyed: new WeakSet(),
  scrolled: new Set(),
});

export function followTouches(): void {
  const noting = (set: WeakSet<EventTarget>) => (event: Event) => void set.add(event.composedPath()[0]!);
  for (const type of ["input", "change"]) addEventListener(type, noting(touches.edited), true);
  for (const type of ["keydown", "paste", "beforeinput"]) addEventListener(type, noting(touches.keyed), true);
  const noteScroll = ({ target }: Event) => {
    if (!(target instanceof Element)) return;
    touches.scrolled.add(target);
    if (touches.scrolled.size > MAX_SCROLLED) touches.scrolled.delete(touches.scrolled.values().next().value!);
  };
  addEventListener("scroll", noteScroll, { capture: true, passive: true });
}
