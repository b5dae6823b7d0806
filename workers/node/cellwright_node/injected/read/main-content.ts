/** Which part of a page is its main content. */

import { isShown, queryAll } from "../model/dom";
import { textOf } from "../model/names";

export const AROUND =
  "nav, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], [role=alertdialog]";

export function mainOf(): Element | null {
  for (const selector of ["main, [role=main]", "article", "#content, #main, #main-content"]) {
    const found = queryAll(selector).filter(isShown);
    const outermost =
      found.length < 20
        ? found.filter((inner) => !found.some((outer) => outer !== inner && outer.contains(inner)))
        : [];
    if (outermost.length === 1 && textOf(outermost[0]!)) return outermost[0]!;
  }
  return null;
}

export function isAround(element: Element): boolean {
  return element.matches(AROUND) || (element.matches("header, footer") && !element.closest("article, section, main"));
}

