/** What a gesture on an element would set off, in the page's own words. The node judges them. */

import type { Gesture } from "../model/bridge";
import { controlAround, describe } from "../model/describe";
import { closest, flatten, isShown, lineage, queryAll, shorten } from "../model/dom";
import { cluesOn } from "../model/hints";
import { nameOf, textOf } from "../model/names";
import { refer } from "../model/refs";
import { checkedState, CONTROLS, isSensitive, roleOf } from "../model/roles";
import { valueOf } from "../model/states";

const BUTTONS = "button, [role=button], input[type=submit], input[type=image], input[type=button]";
const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true], .modal";
const MAX_LABEL_CHARS = 80;
const MAX_FIELDS = 200;
const MAX_CLIMB = 5;

const isControl = (element: Element) => CONTROLS.has(roleOf(element));
const formOf = (element: Element) => (element as HTMLInputElement).form ?? null;
const submits = (element: Element) => ["submit", "image"].includes((element as HTMLInputElement).type);
const takesText = (element: Element) => element.matches(":read-write") && !submits(element);

/** Its accessible name may say one thing and its face another. */
function wordsOn(element: Element): string[] {
  const face = element instanceof HTMLSelectElement ? (element.selectedOptions[0]?.label ?? "") : textOf(element);
  const stated = ["title", "data-method", "data-turbo-method"].map((name) => element.getAttribute(name) ?? "");
  const words = [nameOf(element, roleOf(element)).text, ...stated];
  // A long text that is no control is something to read.
  if (isControl(element) || face.length <= MAX_LABEL_CHARS) words.push(face);
  if (element.matches("input") && element.matches(BUTTONS)) words.push((element as HTMLInputElement).value);
  if (element.hasAttribute("hx-delete")) words.push("delete");
  return /\p{L}/u.test(face + words[0]) ? words : [...words, cluesOn(element)];
}

/** A chat box has no form. Its Enter does what the buttons beside it do. */
function buttonsBeside(field: Element): Element[] {
  for (const outer of [...lineage(field)].slice(1, MAX_CLIMB)) {
    const buttons = queryAll(BUTTONS, outer);
    if (buttons.length) return buttons.slice(0, 8);
  }
  return [];
}

function pressedBy(control: Element, gesture: Gesture, key: string): Element[] {
  const isField = takesText(control) || control.matches("input, select");
  if (gesture === "shortcut") return queryAll(`[accesskey="${CSS.escape(key)}" i]`);
  if (gesture === "click" || gesture === "space") return takesText(control) ? [] : [control];
  if (gesture === "choose") return [control];
  if (gesture !== "enter" && !(gesture === "paste" && (control as HTMLElement).isContentEditable)) return [];
  if (!isField || control.matches(BUTTONS)) return [control];
  const form = formOf(control);
  const submitter = form && queryAll("button, input").find((button) => formOf(button) === form && submits(button));
  return submitter ? [submitter] : [control, ...buttonsBeside(control)];
}

function entry(field: Element): [label: string, value: string] {
  const role = roleOf(field);
  const label = nameOf(field, role).text || field.getAttribute("name") || role;
  const value = field.matches("[type=checkbox], [type=radio]")
    ? String(checkedState(field))
    : (valueOf(field, role, field.localName) ?? textOf(field));
  return [shorten(label, 200), isSensitive(field) && value ? "••••••••" : shorten(value, 2000)];
}

export function consequences(element: Element, gesture: Gesture, key: string) {
  const control = controlAround(element);
  const pressed = pressedBy(control, gesture, key).filter(
    (one) => one !== document.body && one.parentNode !== document,
  );
  const form = formOf(pressed[0] ?? control) ?? closest(control, (outer) => outer.localName === "form");
  const sends = !!form && (pressed.some(submits) || (gesture === "enter" && control.matches("input")));
  const members = form instanceof HTMLFormElement ? [...form.elements] : [control];
  const fields = members.filter((one) => takesText(one) || (one.matches("input, select") && !one.matches(BUTTONS)));
  const words = pressed.flatMap(wordsOn);
  const urls = pressed.map((one) => one.closest("a[href]")?.getAttribute("href") ?? one.getAttribute("formaction"));
  if (gesture === "erase" && !takesText(control)) words.push("delete");
  if (sends) {
    urls.push(form.getAttribute("action"));
    // A form's button may say only "Apply", to the action that one of its fields names.
    const chosen = fields.filter((field) => field.matches("select, [type=radio]:checked"));
    words.push(...chosen.flatMap(wordsOn));
    for (const field of fields as HTMLInputElement[]) {
      if (/^_?(method|action)$/.test(field.name)) words.push(field.value);
      if (field.autocomplete.includes("cc-")) words.push("pay");
    }
  }
  const dialog = pressed.length ? closest(control, (outer) => outer.matches(DIALOGS)) : null;
  const described = describe(control);
  const tidy = (texts: (string | null)[]) => texts.map((text) => shorten(flatten(text ?? ""), 2000)).filter(Boolean);
  return {
    id: refer(control),
    described,
    words: tidy(words),
    urls: tidy(urls),
    question: pressed.length ? shorten(dialog ? textOf(dialog) : described.context.heading, 1000) : "",
    form: fields.filter(isShown).slice(0, MAX_FIELDS).map(entry),
  };
}
