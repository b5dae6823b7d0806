// Reads what a reload would lose of a document, and puts that back into a fresh copy of it.

import { meansTheSame } from "./input/formats";
import type { FieldValue, View, ViewFunctions } from "./model/bridge";
import { focused } from "./model/dom";
import { touches } from "./model/touches";
import { enter, fieldsByKey, hasDraft, htmlOf, labelOf, obstacle, valueOf } from "./state/drafts";

const MAX_CHARS = 2 ** 21;
const SCROLL_SLACK = 2;
const WINDOW = "";

const entered = new WeakSet<Element>();

function readView(): View {
  const view: View = { fields: [], scrolls: [], focus: "", leftOut: [] };
  let room = MAX_CHARS;
  for (const [key, field] of fieldsByKey()) {
    if (field === focused()) view.focus = key;
    if (!hasDraft(field)) continue;
    const [label, value, html] = [labelOf(field), valueOf(field).toWellFormed(), htmlOf(field).toWellFormed()];
    const size = key.length + value.length + html.length;
    const why = obstacle(field) ?? (size > room ? "holds too much text to keep" : undefined);
    if (why && value) view.leftOut.push([label, why]);
    if (why) continue;
    room -= size;
    view.fields.push({ key, label, value, html });
  }
  if (scrollX || scrollY) view.scrolls.push([WINDOW, scrollX, scrollY]);
  for (const box of touches.scrolled)
    if (box.isConnected && (box.scrollLeft || box.scrollTop))
      view.scrolls.push([pathTo(box), box.scrollLeft, box.scrollTop]);
  return view;
}

/** Each field is entered once. One may appear, or get its options, only after another has been. */
async function writeView(view: View): Promise<void> {
  const fields = fieldsByKey();
  for (const saved of view.fields) {
    const field = fields.get(saved.key);
    if (!field || obstacle(field) || entered.has(field)) continue;
    touches.edited.add(field);
    if (valueOf(field) === saved.value) continue;
    await enter(field, saved);
    if (!(field instanceof HTMLSelectElement)) entered.add(field);
  }
  (fields.get(view.focus) as HTMLElement | undefined)?.focus({ preventScroll: true });
  for (const [path, left, top] of view.scrolls) boxAt(path)?.scrollTo({ left, top, behavior: "instant" });
}

const isReformatted = (held: string, saved: string) => /\d/.test(saved) && meansTheSame(held, saved, held) && meansTheSame(saved, held, saved);

function missingOf(view: View): View {
  const fields = fieldsByKey();
  const isBack = ({ key, value }: FieldValue) => {
    const field = fields.get(key);
    return !!field && (valueOf(field) === value || (field instanceof HTMLInputElement && isReformatted(valueOf(field), value)));
  };
  const scrolls = view.scrolls.filter(([path, left, top]) => {
    const box = boxAt(path);
    return !box || Math.hypot(box.scrollLeft - left, box.scrollTop - top) > SCROLL_SLACK;
  });
  return { ...view, fields: view.fields.filter((saved) => !isBack(saved)), scrolls };
}

export const { read, write, missing } = { read: readView, write: writeView, missing: missingOf } satisfies ViewFunctions;

function pathTo(box: Element): string {
  const steps: string[] = [];
  for (let at: Element | null = box; at?.parentElement; at = at.parentElement) {
    const kin = [...at.parentElement.children].filter((other) => other.localName === at!.localName);
    steps.unshift(`${CSS.escape(at.localName)}:nth-of-type(${kin.indexOf(at) + 1})`);
  }
  return [":root", ...steps].join(">");
}

const boxAt = (path: string) =>
  path === WINDOW ? (document.scrollingElement ?? document.documentElement) : document.querySelector(path);
