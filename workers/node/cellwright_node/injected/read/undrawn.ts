/** Lists that draw only the rows on screen, in which a search therefore misses the rest. */

import { isShown, queryAll } from "../model/dom";
import { refer } from "../model/refs";
import { drawnRows } from "./grid";

const MAX_TEXTS = 3000;
const MAX_LISTED = 3;

/** Whether its text covers much less than the distance that it scrolls. */
function isMostlyBlank(pane: Element): boolean {
  const walker = document.createTreeWalker(pane, NodeFilter.SHOW_TEXT);
  const tops: number[] = [];
  for (let node; (node = walker.nextNode());) {
    const box = /\S/.test(node.nodeValue!) && node.parentElement?.getBoundingClientRect();
    if (box && box.height && tops.push(box.top, box.height < pane.clientHeight * 3 ? box.bottom : box.top) > MAX_TEXTS)
      return false;
    if (box && box.height >= pane.scrollHeight / 2 && node.nodeValue!.length > 200) return false;
  }
  for (const field of pane.querySelectorAll("input, img")) tops.push(field.getBoundingClientRect().top);
  return tops.length > 8 && Math.max(...tops) - Math.min(...tops) < pane.scrollHeight / 2;
}

/** Sentences for a note. The node turns each `<#id>` into a ref. */
export function undrawn(): string[] {
  const notes: string[] = [];
  const told: Element[] = [];
  const page = document.scrollingElement;
  for (const element of queryAll("[aria-rowcount], :has(> [aria-setsize])").filter(isShown)) {
    const items = element.querySelectorAll(":scope > [aria-setsize]");
    const size = Number(items[0]?.ariaSetSize);
    const drawn = items.length
      ? (size < 0 || items.length < size) && `${items.length} of ${size < 0 ? "many" : size}`
      : drawnRows(element);
    if (drawn) notes.push(`Only ${drawn} rows of <#${refer(element)}> are drawn.`);
    if (drawn) told.push(element);
  }
  for (const pane of queryAll("html, body, div, ul, ol, main, section, tbody, [role]")) {
    if (!pane.childElementCount || pane.scrollHeight < 2.5 * pane.clientHeight || !pane.clientHeight) continue;
    if (pane !== page && !/auto|scroll/.test(getComputedStyle(pane).overflowY)) continue;
    if (told.some((other) => other.contains(pane) || pane.contains(other)) || !isMostlyBlank(pane)) continue;
    notes.push(
      pane === page
        ? "This page may draw only what is near the screen."
        : `<#${refer(pane)}> draws only what is near the screen.`,
    );
  }
  return notes.slice(0, MAX_LISTED);
}
