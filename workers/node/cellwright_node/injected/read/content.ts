/** The page's content as one string, through shadow roots. The node puts each frame's content where its marker is. */

import { closest, flatten, isFrame, queryAll, shadowOf } from "../model/dom";
import { textOf } from "../model/names";
import { resolve } from "../model/refs";
import { isPassword } from "../model/roles";
import { isAround, mainOf } from "./main-content";
import { address, escapeText, escapeValue, prose, VOID } from "./prose";
import { plainText } from "./text";
import { marker, MAX_DEPTH, type Omission, TOO_DEEP } from "./walk";

/** The markup as it now stands, with scripts and hidden parts. */
function source(root: Element, leavesOut: Omission): string {
  const out: string[] = [];
  const write = (node: Node, depth: number): void => {
    if (node instanceof Text) {
      const raw = ["script", "style", "noscript"].includes(node.parentElement?.localName ?? "");
      out.push(raw ? node.data.replaceAll("\0", "") : escapeText(node.data));
    }
    if (!(node instanceof Element) || leavesOut(node)) return;
    if (depth > MAX_DEPTH) return void out.push(`<!-- ${TOO_DEEP} -->`, escapeText(node.textContent));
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

function links(root: Element, leavesOut: Omission): string {
  const found = queryAll("a[href], area[href], iframe, frame", root).filter(
    (link) => !closest(link, leavesOut),
  );
  const line = (link: Element) =>
    isFrame(link)
      ? marker(link)
      : `${address((link as HTMLAnchorElement).href)}\t${flatten(link.textContent) || textOf(link) || flatten(link.ariaLabel ?? "")}`;
  return found.map(line).join("\n");
}

const FORMATS = { html: source, markdown: prose, text: plainText, links };

/** `within` is the number of an element, to read that alone. */
export function content(format: keyof typeof FORMATS, mainOnly: boolean, within: number | null = null) {
  const root = within ? resolve(within) : (mainOnly && (mainOf() ?? document.body)) || document.documentElement;
  const leavesOut = (element: Element) => mainOnly && element !== root && isAround(element);
  return { content: root ? FORMATS[format](root, leavesOut) : "", title: document.title };
}

export function summary(): [title: string, description: string] {
  const meta =
    document.querySelector('meta[name="description" i]') ?? document.querySelector('meta[property="og:description"]');
  return [document.title, flatten(meta?.getAttribute("content") ?? "")];
}

export function showsText(text: string): boolean {
  const loose = (value: string) => flatten(value).normalize("NFKC").toLowerCase();
  return !!document.documentElement && loose(plainText(document.documentElement, () => false)).includes(loose(text));
}
