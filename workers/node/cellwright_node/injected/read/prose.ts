/** Bare HTML with whole addresses, for the node to turn into Markdown. */

import { markerOf, numberOf } from "../model/notation";
import { type Omission, read } from "./walk";

export const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const KEPT = new Set(
  (
    "a b blockquote br caption code dd dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre strong table " +
    "tbody td tfoot th thead tr ul"
  ).split(" "),
);
const TAG_BY_ROLE = new Map(
  Object.entries({
    table: "table",
    grid: "table",
    treegrid: "table",
    row: "tr",
    rowgroup: "tbody",
    cell: "td",
    gridcell: "td",
    rowheader: "td",
    columnheader: "th",
  }),
);
const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\0": "" };

const MARKUP = /[&<>\0]/;

export const escapeText = (text: string) =>
  MARKUP.test(text) ? text.replace(/[&<>\0]/g, (sign) => ESCAPES[sign]!) : text;

export const escapeValue = (text: string) => text.replace(/[&"<\0]/g, (sign) => ESCAPES[sign]!);

export const address = (url: unknown) => (typeof url === "string" && /^(https?|mailto|tel|ftp):/.test(url) ? url : "");

const LANGUAGE =
  /\b(?:lang(?:uage)?|highlight(?:-source|-text)?|brush:\s*|sourceCode\s+)-?(?!(?:default|none|text|plain|er-rouge)\b)([a-z][\w+#]*)/;

/** Highlighters name it on the block, on the code in it, or on a wrapper. */
function languageOf(block: Element): string {
  const parent = block.parentElement;
  for (const element of [block, block.querySelector("code"), parent, parent?.parentElement]) {
    const stated = ["data-language", "data-lang"].map((name) => element?.getAttribute(name)).find(Boolean);
    const language = stated ?? LANGUAGE.exec(element?.getAttribute("class") ?? "")?.[1];
    if (language && /^[\w+#-]+$/.test(language)) return language;
  }
  return "";
}

/** Markdown can only count up by one, in digits. */
function countsUp(list: Element): boolean {
  const items = [...list.children].filter((item) => getComputedStyle(item).display === "list-item");
  const first = items[0] ? numberOf(items[0]) : 0;
  return first >= 0 && items.every((item, n) => ["", `${first + n}.`].includes(markerOf(item, getComputedStyle(item))));
}

export function prose(root: Element, leavesOut: Omission): string {
  const out: string[] = [];
  const irregularLists = new Set<Element | null>();
  let inCode = 0;
  const wrap = (name: string, attributes = "") => {
    out.push(`<${name}${attributes}>`);
    return VOID.has(name) ? undefined : () => void out.push(`</${name}>`);
  };
  const endLine = () => void (/(\n|^<pre.*>)$/.test(out.at(-1)!) || out.push("\n"));
  read(root, leavesOut, {
    text(text, keepsSpaces) {
      const breaks = !inCode && text.includes("\n") && keepsSpaces();
      if (text) out.push(breaks ? escapeText(text).replaceAll("\n", "<br>") : escapeText(text));
    },
    frame: (mark) => out.push(`<div>${mark}</div>`),
    strike: () => (inCode ? undefined : wrap("del")),
    open(element, tag, style, isCode, display) {
      if (inCode) {
        if (tag === "br") out.push("\n");
        return /^(inline|contents|table-cell)/.test(display) ? undefined : (endLine(), endLine);
      }
      const role = element.role ?? "";
      let name =
        TAG_BY_ROLE.get(role) ?? (role === "heading" ? `h${Math.min(6, Number(element.ariaLevel) || 2)}` : tag);
      if (name === "pre" || isCode()) {
        const language = languageOf(element);
        out.push(`<pre><code${language && ` class="language-${language}"`}>`);
        inCode++;
        return () => (inCode--, out.push("</code></pre>"));
      }
      if (name === "a") {
        const href = address((element as HTMLAnchorElement).href);
        if (href) return wrap("a", ` href="${escapeValue(href)}"`);
        name = "span";
      } else if (name === "img" && tag === "img") {
        const { currentSrc, src, alt } = element as HTMLImageElement;
        const url = address(currentSrc) || address(src);
        return void out.push(url ? `<img src="${escapeValue(url)}" alt="${escapeValue(alt)}">` : escapeText(alt));
      } else if (name === "ol") {
        if (countsUp(element)) return wrap("ol", ` start="${(element as HTMLOListElement).start}"`);
        irregularLists.add(element);
        name = "div";
      } else if (name === "li" && irregularLists.has(element.parentElement)) {
        const close = wrap("div");
        out.push(`${markerOf(element, style)} `);
        return close;
      }
      if (KEPT.has(name)) return wrap(name);
      if (display === "inline" || display === "contents") return;
      if (display.startsWith("inline")) return (out.push(" "), () => out.push(" "));
      return wrap("div");
    },
  });
  return out.join("");
}
