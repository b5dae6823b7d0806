/** Which of a page's elements are its article. Readability judges a copy of what is drawn, and we read the originals. */

import type * as library from "@mozilla/readability";

import { eachChild, isFrame, UNDRAWN } from "../model/dom";

declare const Readability: typeof library.Readability | undefined;

const NUMBER = "data-n";
const COPIED = ["class", "id", "role", "rel", "itemprop", "href", "colspan", "rowspan", "summary", "aria-modal"];
const MAX_ELEMENTS = 30_000;
const MAX_DEPTH = 200;

/** The elements that hold some of the article. Null if there is none, or the page is too large to be one. */
export function articleParts(leavesOut: (element: Element) => boolean): Set<Element> | null {
  if (typeof Readability === "undefined") return null;
  const copy = document.implementation.createHTMLDocument(document.title);
  const originals: Element[] = [];
  const add = (element: Element, into: Element, depth: number): void => {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || tag === "svg" || isFrame(element) || depth > MAX_DEPTH) return;
    if (originals.length > MAX_ELEMENTS || leavesOut(element) || getComputedStyle(element).display === "none") return;
    // Readability would drop a form that wraps the whole page, and knows nothing of custom elements.
    const twin = copy.createElement(tag === "form" || tag === "body" || !/^[a-z\d]+$/.test(tag) ? "div" : tag);
    for (const name of tag === "body" ? [] : COPIED) {
      if (element.hasAttribute(name)) twin.setAttribute(name, element.getAttribute(name)!);
    }
    twin.setAttribute(NUMBER, String(originals.push(element) - 1));
    into.append(twin);
    eachChild(element, tag === "details" ? "div" : tag, (child) => {
      if (child instanceof Element) add(child, twin, depth + 1);
      else if (child instanceof Text) twin.append(child.data);
    });
  };
  add(document.body, copy.body, 0);
  if (originals.length > MAX_ELEMENTS) return null;
  let article: Element | null | undefined;
  try {
    article = new Readability(copy, { serializer: (node) => node as Element, disableJSONLD: true }).parse()?.content;
  } catch {
    return null; // A page's policy on trusted types can forbid its second attempt.
  }
  const kept = [...(article?.querySelectorAll(`[${NUMBER}]`) ?? [])];
  return kept.length ? new Set(kept.map((twin) => originals[Number(twin.getAttribute(NUMBER))]!)) : null;
}
