/** What an element shows, as plain text. */

import { flatten, hidden } from "../model/dom";
import { markerOf } from "../model/notation";
import { type Omission, read } from "./walk";

const RANK = ["", " ", "\t", "\n", "\n\n"];

/** Each frame is a marker, for the node to fill in. */
export function plainText(root: Element, leavesOut: Omission): string {
  const out: string[] = [];
  let gap = "";
  const separate = (wanted: string) => void (gap = RANK.indexOf(wanted) > RANK.indexOf(gap) ? wanted : gap);
  const put = (text: string) => {
    out.push(out.length ? gap : "", text);
    gap = "";
  };
  let cells = 0;
  let column = 0;
  let startsCell = false;
  read(root, leavesOut, {
    text(text, keepsSpaces) {
      if (/\s\s|[\n\t]|^\s|\s$/.test(text) && keepsSpaces()) return put(text.replaceAll("\0", ""));
      if (/^\s/.test(text) && !startsCell) separate(" ");
      const flat = flatten(text);
      if (flat && startsCell && gap === " ") gap = "";
      if (flat) put(flat);
      startsCell &&= !flat;
      if (/\s$/.test(text) && !startsCell) separate(" ");
    },
    frame: (mark) => (separate("\n"), put(mark), separate("\n")),
    strike: () => (put("~~"), () => void out.push("~~")),
    open(element, tag, style, isCode, display) {
      if ((display === "inline" && tag !== "br" && tag !== "pre" && tag !== "img") || display === "contents") return;
      if (tag === "img" && cells) return void (separate(" "), put(flatten(element.getAttribute("alt") ?? "")));
      if (tag === "img" && display === "inline") return;
      const role = element.role ?? "";
      if (display === "table-cell" || /^((grid)?cell|columnheader|rowheader)$/.test(role)) {
        if (element !== root && (cells || column++)) {
          if (gap === " ") gap = "";
          put(cells ? " " : "\t");
        }
        cells++;
        startsCell = true;
        return () => void (cells--, (startsCell = false));
      }
      if (!cells && (display.startsWith("table") || tag === "tr" || role === "row")) column = 0;
      // An editor draws an empty line as a break alone.
      if (tag === "br" && !cells && gap.startsWith("\n")) return void (out.length && out.push("\n"));
      const isInLine = cells || (display.startsWith("inline") && tag !== "br" && !isCode());
      const block = isInLine ? " " : /^(p|h\d|pre|table)$/.test(tag) ? "\n\n" : "\n";
      separate(block);
      const number = tag === "li" && markerOf(element, style);
      if (number) put(`${number} `);
      return tag === "br" ? undefined : () => separate(block);
    },
  });
  return out.join("");
}

/** With what its fields hold, and without its frames or the vault's values. */
export const shownText = (element: Element) => hidden(plainText(element, () => false).replace(/\0\d+\0/g, ""));
