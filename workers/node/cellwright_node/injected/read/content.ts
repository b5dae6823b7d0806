/** The page's content as one string, through shadow roots. The node puts each frame's content where its marker is. */

import { eachChild, flatten, isFrame, isShown, queryAll, shadowOf, UNDRAWN } from "../model/dom";
import { textOf } from "../model/names";
import { refer } from "../model/refs";
import { isPassword } from "../model/roles";

const VOID = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const KEPT = new Set(
  (
    "a b blockquote br caption code dd del dl dt em h1 h2 h3 h4 h5 h6 hr i img kbd li ol p pre s strong sub sup table " +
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
const AROUND =
  "nav, aside, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=complementary], [role=search], [role=dialog], [role=alertdialog]";
const MAX_DEPTH = 700;

const ESCAPES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\0": "" };

const escapeText = (text: string) => text.replace(/[&<>\0]/g, (sign) => ESCAPES[sign]!);

const escapeValue = (text: string) => text.replace(/[&"<\0]/g, (sign) => ESCAPES[sign]!);
const marker = (frame: Element) => `\0${refer(frame)}\0`;

function mainOf(): Element | null {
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

function isAround(element: Element): boolean {
  return element.matches(AROUND) || (element.matches("header, footer") && !element.closest("article, section, main"));
}

/** The markup as it now stands, with scripts and hidden parts. */
function source(root: Element, mainOnly: boolean): string {
  const out: string[] = [];
  const write = (node: Node, depth: number): void => {
    if (node instanceof Text) {
      const raw = ["script", "style", "noscript"].includes(node.parentElement?.localName ?? "");
      out.push(raw ? node.data.replaceAll("\0", "") : escapeText(node.data));
    }
    if (!(node instanceof Element) || depth > MAX_DEPTH || (mainOnly && node !== root && isAround(node))) return;
    const tag = node.localName;
    const framed = isFrame(node);
    out.push(`<${tag}`);
    for (const { name, value } of node.attributes) {
      // Frameworks copy what is typed into the attribute.
      if (!(name === "value" && isPassword(node)) && !(framed && name === "srcdoc"))
        out.push(` ${name}="${escapeValue(value)}"`);
    }
    out.push(framed ? ` srcdoc="${marker(node)}">` : ">");
    if (VOID.has(tag)) return;
    const shadow = shadowOf(node);
    if (shadow) {
      out.push(`<template shadowrootmode="${shadow.mode}">`);
      for (const child of shadow.childNodes) write(child, depth + 1);
      out.push("</template>");
    }
    const holder = node instanceof HTMLTemplateElement ? node.content : node;
    for (let child = holder.firstChild; child; child = child.nextSibling) write(child, depth + 1);
    out.push(`</${tag}>`);
  };
  write(root, 0);
  return (root === document.documentElement && document.doctype ? "<!DOCTYPE html>" : "") + out.join("");
}

interface Writer {
  text(text: string, style: CSSStyleDeclaration): void;
  /** Returns what to do after the element's children. */
  open(element: Element, tag: string, display: string): (() => void) | undefined;
  frame(marker: string): void;
}

/** Walks what a person could read. Closed `details` count, since they are one click away. */
function read(root: Element, mainOnly: boolean, writer: Writer): void {
  const visit = (element: Element, depth: number): void => {
    const tag = element.localName;
    if (UNDRAWN.has(tag) || depth > MAX_DEPTH || (mainOnly && element !== root && isAround(element))) return;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === "none") return;
    const visible = style.visibility === "visible";
    if (isFrame(element)) return visible ? writer.frame(marker(element)) : undefined;
    const close = visible || display !== "inline" ? writer.open(element, tag, display) : undefined;
    if (element instanceof HTMLSelectElement)
      writer.text([...element.selectedOptions].map((o) => o.label).join(", "), style);
    else if (element instanceof HTMLTextAreaElement) writer.text(isPassword(element) ? "" : element.value, style);
    else {
      eachChild(element, tag === "details" ? "div" : tag, (child) => {
        if (child.nodeType === Node.ELEMENT_NODE) visit(child as Element, depth + 1);
        else if (child.nodeType === Node.TEXT_NODE && visible) writer.text((child as Text).data, style);
      });
    }
    close?.();
  };
  visit(root, 0);
}

const address = (url: unknown) => (typeof url === "string" && /^(https?|mailto|tel|ftp):/.test(url) ? url : "");

/** Bare HTML with whole addresses, for the node to turn into Markdown. */
function prose(root: Element, mainOnly: boolean): string {
  const out: string[] = [];
  read(root, mainOnly, {
    text: (text) => out.push(escapeText(text)),
    frame: (mark) => out.push(`<div>${mark}</div>`),
    open(element, tag, display) {
      const role = element.getAttribute("role") ?? "";
      let name =
        TAG_BY_ROLE.get(role) ?? (role === "heading" ? `h${Math.min(6, Number(element.ariaLevel) || 2)}` : tag);
      let attributes = "";
      if (name === "a") {
        const href = address((element as HTMLAnchorElement).href);
        if (href) attributes = ` href="${escapeValue(href)}"`;
        else name = "span";
      } else if (name === "img") {
        const { currentSrc, src, alt } = element as HTMLImageElement;
        const url = address(currentSrc) || address(src);
        return void out.push(url ? `<img src="${escapeValue(url)}" alt="${escapeValue(alt)}">` : escapeText(alt));
      } else if (name === "td" || name === "th" || name === "ol") {
        for (const span of ["colspan", "rowspan", "start"]) {
          if (Number(element.getAttribute(span)) > 1)
            attributes += ` ${span}="${Math.min(1000, Number(element.getAttribute(span)))}"`;
        }
      } else if (name === "code" || name === "pre") {
        const language = /\blang(?:uage)?-([\w+#-]+)/.exec(element.getAttribute("class") ?? "");
        if (language) attributes = ` class="language-${language[1]}"`;
      }
      if (!KEPT.has(name)) {
        if (display === "inline" || display === "contents") return;
        if (display.startsWith("inline")) return (out.push(" "), () => out.push(" "));
        name = "div";
      }
      out.push(`<${name}${attributes}>`);
      return VOID.has(name) ? undefined : () => out.push(`</${name}>`);
    },
  });
  return out.join("");
}

function plainText(root: Element, mainOnly: boolean): string {
  const out: string[] = [];
  let gap = "";
  const rank = ["", " ", "\t", "\n", "\n\n"];
  const separate = (wanted: string) => void (gap = rank.indexOf(wanted) > rank.indexOf(gap) ? wanted : gap);
  const put = (text: string) => {
    out.push(out.length ? gap : "", text);
    gap = "";
  };
  let cells = 0;
  read(root, mainOnly, {
    text(text, style) {
      if (style.whiteSpace.startsWith("pre") || style.whiteSpace === "break-spaces")
        return put(text.replaceAll("\0", ""));
      if (/^\s/.test(text)) separate(" ");
      const flat = flatten(text);
      if (flat) put(flat);
      if (/\s$/.test(text)) separate(" ");
    },
    frame: (mark) => (separate("\n"), put(mark), separate("\n")),
    open(element, tag, display) {
      if (display === "table-cell") {
        if (element.previousElementSibling) {
          if (gap === " ") gap = "";
          put("\t");
        }
        cells++;
        return () => cells--;
      }
      if ((display === "inline" && tag !== "br") || display === "contents") return;
      const block =
        cells || (display.startsWith("inline") && tag !== "br") ? " " : /^(p|h\d|pre|table)$/.test(tag) ? "\n\n" : "\n";
      separate(block);
      return () => separate(block);
    },
  });
  return out.join("").replace(/ ?\t ?/g, "\t");
}

function links(root: Element, mainOnly: boolean): string {
  const found = queryAll("a[href], area[href], iframe, frame", root).filter(
    (link) => !mainOnly || !link.closest(AROUND),
  );
  const line = (link: Element) =>
    isFrame(link)
      ? marker(link)
      : `${address((link as HTMLAnchorElement).href)}\t${flatten(link.textContent) || textOf(link) || flatten(link.ariaLabel ?? "")}`;
  return found.map(line).join("\n");
}

const FORMATS = { html: source, markdown: prose, text: plainText, links };

export function content(format: keyof typeof FORMATS, mainOnly: boolean) {
  const root = (mainOnly && (mainOf() ?? document.body)) || document.documentElement;
  return { content: root ? FORMATS[format](root, mainOnly) : "", title: document.title };
}

export function summary(): [title: string, description: string] {
  const meta =
    document.querySelector('meta[name="description" i]') ?? document.querySelector('meta[property="og:description"]');
  return [document.title, flatten(meta?.getAttribute("content") ?? "")];
}

export function showsText(text: string): boolean {
  const loose = (value: string) => flatten(value).normalize("NFKC").toLowerCase();
  return !!document.documentElement && loose(plainText(document.documentElement, false)).includes(loose(text));
}
