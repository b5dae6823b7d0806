/** What a reviewer could read around the target of a held action. An approval holds only while this does. */

import { eachChild, flatten, holds, UNDRAWN } from "../model/dom";
import { generated } from "../model/notation";
import { isSensitive } from "../model/roles";

const WORDS_EACH_WAY = 400;
// The site's own frame, where a count of unread messages may change at any time.
const MARGINS =
  "nav, [role=navigation], [role=banner], [role=contentinfo], [role=marquee], marquee, " +
  ":is(header, footer):not(:is(main, article, section, aside, form, dialog, [role=main], [role=dialog]) *)";
const NUMBER = String.raw`[-−+(]?\p{Nd}(?:[.,'’ ]?\p{Nd})*`;
const CURRENCY = String.raw`(?:\p{Sc}|\b[A-Z]{3}\b|\b(?:kr|zł|Kč|Ft|lei)(?!\p{L})|руб|[円元원])`;
const AMOUNT = new RegExp(
  String.raw`[-−+]?${CURRENCY} ?${NUMBER}(?!:)|${NUMBER} ?${CURRENCY}|${NUMBER}[.,]\p{Nd}{2}(?![.,]?\p{Nd})`,
  "gu",
);
const ZONED_TIME = /\d:\d\d(?::\d\d)? ?[A-Z]{3}\b/g;

function shownValue(element: Element): string | null {
  if (element instanceof HTMLSelectElement) return [...element.selectedOptions].map(({ label }) => label).join(" ");
  if (!(element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement)) return null;
  if (["checkbox", "radio"].includes(element.type)) return (element as HTMLInputElement).checked ? "☑" : "☐";
  return isSensitive(element) ? "" : element.value;
}

/** Every amount in the document, and the words on both sides of `target`, if this document has it. */
export function surroundings(target: Element | null): { amounts: string[]; words: string; words_before: number } {
  let everything = "";
  const sides = ["", ""];
  let side = 0;

  function write(text: string, inMargin: boolean): void {
    everything += text;
    if (!inMargin) sides[side] += text;
  }

  function read(element: Element, inMargin: boolean): void {
    const style = getComputedStyle(element);
    if (element === target) side = 1;
    if (UNDRAWN.has(element.localName) || style.display === "none") return;
    inMargin ||= element.matches(MARGINS) && !(target && holds(element, target));
    const visible = style.visibility === "visible";
    const gap = style.display === "inline" && element.localName !== "br" ? "" : " ";
    const value = shownValue(element);
    write(
      gap + (visible ? generated(element, "::before") + (value ?? element.getAttribute("alt") ?? "") : ""),
      inMargin,
    );
    if (value === null)
      eachChild(element, element.localName, (child) => {
        if (child.nodeType === Node.ELEMENT_NODE) read(child as Element, inMargin);
        else if (visible && child.nodeType === Node.TEXT_NODE) write((child as Text).data, inMargin);
      });
    write((visible ? generated(element, "::after") : "") + gap, inMargin);
  }

  if (document.documentElement) read(document.documentElement, false);
  const [before, after] = sides.map((text) => flatten(text).split(" ")) as [string[], string[]];
  return {
    amounts: flatten(everything).replace(ZONED_TIME, "").match(AMOUNT) ?? [],
    words: target ? [...before.slice(-WORDS_EACH_WAY), ...after.slice(0, WORDS_EACH_WAY)].join(" ") : "",
    words_before: Math.min(before.length, WORDS_EACH_WAY),
  };
}
