/**
 * Accessible names. `dom-accessibility-api` names what a tag's own rules name. Contents and labels are read here,
 * since it does not enter shadow roots, and it asks for `labels`, which searches the whole document for each control.
 */

import { computeAccessibleName } from "dom-accessibility-api";
import { eachChild, flatten, isFrame, listensForClicks, UNDRAWN } from "./dom";
import { decorationOf, following, generated, notationOf } from "./notation";
import { isPassword } from "./roles";
import { mayGenerate } from "./styles";

const FROM_CONTENT = new Set(
  "button checkbox heading link menuitem menuitemcheckbox menuitemradio option radio switch tab tooltip treeitem".split(
    " ",
  ),
);
const BY_LIBRARY = new Set(["img", "area", "svg", "fieldset", "table", "optgroup"]);
const LABELABLE = new Set(["button", "input", "meter", "output", "progress", "select", "textarea"]);
const NOTABLE = new Set(["a", "button", "input", "select", "textarea", "summary", "iframe"]);
const BUTTON_TEXTS = new Map(Object.entries({ submit: "Submit", reset: "Reset", button: "", image: "Submit" }));
const MAX_READ_CHARS = 2000;

export interface Name {
  text: string;
  /** Whether the name is all that the element holds, so that nothing inside it needs a line. */
  covers?: "text" | "everything";
}

let labelsByRoot = new Map<Node, Map<Element, HTMLLabelElement[]>>();

/** Call this whenever the page may have changed. */
export function forgetLabels(): void {
  labelsByRoot = new Map();
}

export function labelsOf(element: Element): HTMLLabelElement[] {
  const root = element.getRootNode() as Document | ShadowRoot;
  let labels = labelsByRoot.get(root);
  if (!labels) {
    labelsByRoot.set(root, (labels = new Map()));
    for (const label of root.querySelectorAll("label")) {
      const control = label.control;
      if (control) labels.set(control, [...(labels.get(control) ?? []), label]);
    }
  }
  return labels.get(element) ?? [];
}

class Reader {
  text = "";
  sawControl = false;
  readsValues = true;
  private last: Text | null = null;

  constructor(
    private readonly subject: Element,
    private readonly hiddenToo = false,
    private readonly referenced = false,
  ) {}

  contents(element: Element, tag = element.localName): this {
    const generates = mayGenerate(element, tag);
    if (generates) this.text += generated(element, "::before");
    eachChild(element, tag, (child) => {
      if (this.text.length > MAX_READ_CHARS) this.sawControl = true;
      else if (child.nodeType === Node.TEXT_NODE) {
        this.text += following(/\S$/.test(this.text.slice(-1)) ? this.last : null, child as Text).replace(
          /\s{2,}/g,
          " ",
        );
        this.last = child as Text;
      } else if (child.nodeType === Node.ELEMENT_NODE && child !== this.subject) this.element(child as Element);
    });
    if (generates) this.text += generated(element, "::after");
    return this;
  }

  element(element: Element): this {
    const tag = element.localName;
    if (UNDRAWN.has(tag)) return this;
    const style = getComputedStyle(element);
    const display = style.display;
    const hidden = display === "none" || style.visibility !== "visible" || element.ariaHidden === "true";
    if (hidden && !this.hiddenToo) return this;
    const hasRole = element.hasAttribute("role");
    if (hasRole || NOTABLE.has(tag) || listensForClicks(element)) this.sawControl = true;
    const gap = display === "inline" && tag !== "br" ? "" : " ";
    this.text += gap;
    const stated =
      (this.readsValues && element !== this.subject && embeddedValue(element, tag)) ||
      statedName(element, tag, this.referenced) ||
      notationOf(element, tag);
    if (stated) {
      this.text += stated;
      this.last = null;
    } else if (tag !== "textarea" && !isFrame(element) && !(hasRole && this.isSubmenu(element))) {
      const before = this.text.length;
      const decoration = decorationOf(element, style, tag);
      const strike = decoration !== "gutter" && decoration?.struck ? "~~" : "";
      this.text += strike;
      this.contents(element, tag);
      this.text += strike && `${strike} `;
      if (!this.text.slice(before).trim()) this.text += element.getAttribute("title") ?? "";
    }
    this.text += gap;
    return this;
  }

  private isSubmenu(element: Element): boolean {
    return element.role === "menu" || (element.role === "group" && this.subject.role === "treeitem");
  }
}

function embeddedValue(element: Element, tag: string): string {
  if (tag === "select") return [...(element as HTMLSelectElement).selectedOptions].map((o) => o.label).join(" ");
  if (tag !== "input" && tag !== "textarea") return "";
  const field = element as HTMLInputElement;
  return ["checkbox", "radio", "file", "image"].includes(field.type) || isPassword(field) ? "" : field.value;
}

function labelledBy(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  const labels = element
    .getAttribute("aria-labelledby")!
    .split(/\s+/)
    .map((id) => root.getElementById(id));
  const read = (label: Element) => {
    const hidden = !label.checkVisibility({ visibilityProperty: true }) || !!label.closest('[aria-hidden="true"]');
    const reader = new Reader(element, hidden && getComputedStyle(label).display !== "contents", true).element(label);
    return label === element && !reader.text.trim() ? labelText(element) : reader.text;
  };
  return labels
    .map((label) => (label ? read(label) : ""))
    .join(" ")
    .trim();
}

function labelText(element: Element): string {
  const read = (label: Element) =>
    label.getAttribute("aria-label") || new Reader(element, !label.checkVisibility(), true).contents(label).text;
  return labelsOf(element).map(read).join(" ").trim();
}

function statedName(element: Element, tag: string, referenced: boolean): string {
  if (element.hasAttributes()) {
    const name =
      (!referenced && element.hasAttribute("aria-labelledby") && labelledBy(element)) || element.ariaLabel?.trim();
    if (name) return name;
  }
  if (tag === "img" && element.hasAttribute("alt")) return element.getAttribute("alt")!;
  return BY_LIBRARY.has(tag) ? computeAccessibleName(element, { hidden: true }) : "";
}

function nativeName(element: Element, tag: string): string {
  if (tag === "option") return (element as HTMLOptionElement).label;
  if (!LABELABLE.has(tag)) return "";
  if (element instanceof HTMLInputElement && BUTTON_TEXTS.has(element.type)) {
    const own = element.type === "image" ? labelText(element) || element.alt || element.title : element.value;
    return own || BUTTON_TEXTS.get(element.type)!;
  }
  const isFile = element instanceof HTMLInputElement && element.type === "file";
  return labelText(element) || (isFile ? "Choose File" : "");
}

export function nameOf(element: Element, role: string, tag = element.localName): Name {
  const stated = statedName(element, tag, false) || nativeName(element, tag);
  if (stated) return { text: flatten(stated) };
  if (FROM_CONTENT.has(role)) {
    const reader = new Reader(element).contents(element, tag);
    const text = flatten(reader.text);
    const isGlyph = /^[\ue000-\uf8ff ]+$/.test(text) && element.hasAttribute("title");
    if (text && !isGlyph) return { text, covers: reader.sawControl ? "text" : "everything" };
  }
  return { text: flatten(element.getAttribute("title") || element.getAttribute("placeholder") || "") };
}

/** The text that an element shows, without what its fields hold. */
export function textOf(element: Element): string {
  const reader = new Reader(element);
  reader.readsValues = false;
  return flatten(reader.contents(element).text);
}
