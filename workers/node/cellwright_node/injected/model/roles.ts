/** What an element is, and what state it is in. */

import { getRole } from "dom-accessibility-api";
import { focused } from "./dom";
import { reportTyping } from "./passwords";

export { isPassword, isSensitive, markPassword } from "./passwords";

const words = (text: string) => new Set(text.split(" "));

export const CONTROLS = words(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider " +
    "spinbutton switch tab textbox treeitem",
);
export const REGIONS = words(
  "alertdialog application banner complementary contentinfo dialog form grid iframe main navigation region search " +
    "table treegrid",
);
export const GROUPS = words(
  "alert group heading img listitem log menu menubar meter progressbar radiogroup row cell gridcell columnheader " +
    "rowheader status tablist tabpanel toolbar tooltip tree",
);
/** Shown in the full mode alone. */
export const STRUCTURE = words("article blockquote caption definition figure list note paragraph separator term");
export const CHECKABLE = words("checkbox menuitemcheckbox menuitemradio radio switch");

const PLAIN = words("div span b i em strong code pre small sub sup u br label slot tbody thead tfoot body html");
const OWN_ROLES = new Map(
  Object.entries({
    p: "paragraph",
    blockquote: "blockquote",
    iframe: "iframe",
    frame: "iframe",
    search: "search",
    meter: "meter",
    caption: "caption",
  }),
);
const SECTIONS = "article, aside, main, nav, section";

/** With no attribute, it has no role. A body may be made editable without one. */
export const isPlain = (tag: string) => PLAIN.has(tag) && tag !== "body";
const isKnown = (role: string) => CONTROLS.has(role) || REGIONS.has(role) || GROUPS.has(role) || STRUCTURE.has(role);
const isLabelled = (element: Element) => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");

/** One of the roles above, or "". A page cannot make up a role, so it cannot write a line through one. */
export function roleOf(element: Element, tag = element.localName): string {
  const own = OWN_ROLES.get(tag);
  if (own === "iframe") return own;
  const stated = element.getAttribute("role")?.toLowerCase().split(/\s+/) ?? [];
  const known = stated.find(isKnown);
  if (known) return known;
  const bare = stated.includes("none") || stated.includes("presentation");
  if (bare && !element.matches("a[href], button, input, select, textarea")) return "";
  if (isEditingHost(element)) return "textbox";
  if (own) return own;
  if (PLAIN.has(tag)) return "";
  if (tag === "a") return element.hasAttribute("href") || element.hasAttribute("xlink:href") ? "link" : "";
  if (tag === "section") return isLabelled(element) ? "region" : "";
  if (tag === "header" || tag === "footer") if (element.parentElement?.closest(SECTIONS)) return "";
  if (tag === "svg") return isLabelled(element) || element.querySelector(":scope > title") ? "img" : "";
  if (tag === "input" && (element as HTMLInputElement).type === "file") return "button";
  const role = getRole(stated.length ? withoutRole(element) : element) ?? (tag === "input" ? "textbox" : "");
  return isKnown(role) ? role : "";
}

function withoutRole(element: Element): Element {
  const copy = document.createElement(element.localName.includes("-") ? "span" : element.localName);
  for (const name of ["type", "list", "multiple", "size"]) {
    if (element.hasAttribute(name)) copy.setAttribute(name, element.getAttribute(name)!);
  }
  return copy;
}

export function isEditingHost(element: Element): boolean {
  if (!element.hasAttribute("contenteditable")) return element === document.body && document.designMode === "on";
  return (element as HTMLElement).isContentEditable && !element.parentElement?.isContentEditable;
}

// Someone else may type it, by raw CDP or by hand, and reveal it before the next snapshot. Unlike `input/fields.ts`, this
// also sees into closed shadow roots.
addEventListener("input", () => reportTyping(focused()), true);

export function isDisabled(element: Element): boolean {
  return element.matches(":disabled") || !!element.closest('button:disabled, [aria-disabled="true"]');
}

export function checkedState(element: Element): boolean | "mixed" {
  if (element instanceof HTMLInputElement && (element.type === "checkbox" || element.type === "radio")) {
    return element.indeterminate ? "mixed" : element.checked;
  }
  const state = element.getAttribute("aria-checked") ?? element.getAttribute("aria-pressed");
  return state === "mixed" ? state : state === "true";
}

export const isDropdown = (element: Element): element is HTMLSelectElement =>
  element instanceof HTMLSelectElement && !element.multiple && element.size <= 1;
