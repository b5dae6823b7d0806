/** Mends Readability's choice, in any language: it keeps lines around a story's body, and drops headings within it. */

import { eachChild, holds, lineage, queryAll, UNDRAWN } from "../model/dom";

const BODY = /(^|[\s_-])(article|entry|post|story)[_-]*(body|content|text)($|\s)/i;
const HEADINGS = "h2, h3, h4, h5, h6";
const WIDE = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/g;
const ENDS_SENTENCE = /[.!?:…。！？؟।။]["'”’»)」]*\s*$/;
const MAX_LINE_CHARS = 100;
const MAX_EDGE_SHARE = 0.15;

/** Without spaces. A Chinese, Japanese or Korean character says about as much as three letters. */
export const lengthOf = (text: string) => text.replace(/\s+/g, "").length + 2 * (text.match(WIDE)?.length ?? 0);

/** A run of kept text, with the block that it is drawn in. */
interface Line {
  block: Element;
  text: string;
  linked: number;
}

function linesOf(root: Element, parts: Set<Element>): Line[] {
  const lines: Line[] = [];
  const visit = (element: Element, outer: Element, inLink: boolean): void => {
    const isDropCap = element.childElementCount === 0 && element.textContent.trim().length === 1;
    const block = isDropCap || getComputedStyle(element).display.startsWith("inline") ? outer : element;
    eachChild(element, element.localName, (child) => {
      if (child instanceof Element) {
        if (parts.has(child) && !UNDRAWN.has(child.localName)) visit(child, block, inLink || child.matches("a[href]"));
      } else if (child instanceof Text && child.data.trim()) {
        if (lines.at(-1)?.block !== block) lines.push({ block, text: "", linked: 0 });
        lines.at(-1)!.text += child.data;
        if (inLink) lines.at(-1)!.linked += lengthOf(child.data);
      }
    });
  };
  visit(root, root, false);
  return lines;
}

const total = (lines: Line[]) => lines.reduce((sum, line) => sum + lengthOf(line.text), 0);

/** Where the page marks its body, and most of the choice lies there, the rest goes, but for an opening paragraph. */
function keepToMarkedBody(root: Element, parts: Set<Element>): void {
  const lines = linesOf(root, parts);
  const marked = queryAll("[itemprop~=articleBody], div[class], div[id], section[class]", root).filter(
    (one) => parts.has(one) && (one.hasAttribute("itemprop") || BODY.test(`${one.className} ${one.id}`)),
  );
  const isInside = (line: Line) => marked.some((body) => holds(body, line.block));
  if (total(lines.filter(isInside)) < 0.75 * total(lines)) return;
  const start = lines.findIndex(isInside);
  const opens = ({ text }: Line, at: number) =>
    at < start && lengthOf(text) > MAX_LINE_CHARS && ENDS_SENTENCE.test(text);
  for (const { block } of lines.filter((line, at) => !isInside(line) && !opens(line, at)))
    if (!marked.some((body) => holds(block, body))) parts.delete(block);
}

/** A date, a label or a row of links. Such a line is no part of the story if it comes before or after all that is. */
function isStray({ block, text, linked }: Line, atEnd: boolean): boolean {
  const length = lengthOf(text);
  if (block.closest("pre, table, blockquote")) return false;
  if (linked > 0.7 * length) return length < 3 * MAX_LINE_CHARS;
  if (block.matches(HEADINGS)) return atEnd;
  if (length > MAX_LINE_CHARS || block.closest("li, dl")) return false;
  if (/©|\(c\) \d{4}/i.test(text)) return true;
  return !ENDS_SENTENCE.test(text) && (block.localName !== "p" || (!atEnd && /\d:\d\d|\b20\d\d\b/.test(text)));
}

function trimEdges(root: Element, parts: Set<Element>): void {
  const lines = linesOf(root, parts);
  for (const atEnd of [false, true]) {
    const ordered = atEnd ? lines.toReversed() : lines;
    const count = ordered.findIndex((line) => !isStray(line, atEnd));
    const [edge, rest] = [ordered.slice(0, count), ordered.slice(count)];
    // Many short lines are the text itself, as in a poem.
    if (count < 0 || total(edge) > MAX_EDGE_SHARE * total(lines)) continue;
    for (const { block } of edge) if (!rest.some((line) => holds(block, line.block))) parts.delete(block);
  }
}

export function trimStory(root: Element, parts: Set<Element>): void {
  keepToMarkedBody(root, parts);
  trimEdges(root, parts);
}

/** Readability takes a class such as `subheader` for a page's header. */
export function restoreHeadings(root: Element, parts: Set<Element>): void {
  for (const heading of queryAll(HEADINGS, root)) {
    const next = heading.nextElementSibling;
    if (parts.has(heading) || !next?.matches("p") || !parts.has(next) || heading.querySelector("a[href]")) continue;
    for (const part of [...lineage(heading), ...queryAll("*", heading)]) parts.add(part);
  }
}
